// Package controller serves the services over HTTP.
package controller

import (
	"net/http"

	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/service"
	"github.com/hotrepo/hotrepo/example/store"
)

// An Authenticator returns who a request comes from. An error is status 401.
type Authenticator func(*http.Request) (service.Actor, error)

// New returns the routes of every table, behind authenticate.
func New(core *service.Core, authenticate Authenticator) (*rest.API, error) {
	api, err := rest.New(authenticate, core.Log)
	if err != nil {
		return nil, err
	}
	api.Handle("GET /openapi.yaml", rest.OpenAPI(store.OpenAPI))
	routes(api, core)
	return api, nil
}
