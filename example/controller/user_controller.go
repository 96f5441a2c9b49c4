package controller

import (
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/service"
	"github.com/hotrepo/hotrepo/example/store"
)

func routeUser(api *rest.API, core *service.Core) {
	s := service.UserService{Core: core}
	api.Handle("GET /users", rest.List(store.UserREST, s.List))
	api.Handle("GET /users/{id}", rest.Get(store.UserREST, s.Get))
	api.Handle("POST /users", rest.Create(store.UserREST, s.Add))
	api.Handle("PATCH /users/{id}", rest.Edit(store.UserREST, s.Edit))
	api.Handle("DELETE /users/{id}", rest.Remove(store.UserREST, s.Remove))
	api.Handle("POST /users/batch-delete", rest.RemoveMany(store.UserREST, s.RemoveMany))
}
