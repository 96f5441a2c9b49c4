package controller

import (
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/service"
	"github.com/hotrepo/hotrepo/example/store"
)

func routeHotWord(api *rest.API, core *service.Core) {
	s := service.HotWordService{Core: core}
	api.Handle("GET /hotword", rest.List(store.HotWordREST, s.List))
	api.Handle("GET /hotword/{id}", rest.Get(store.HotWordREST, s.Get))
	api.Handle("POST /hotword", rest.Create(store.HotWordREST, s.Add))
	api.Handle("PATCH /hotword/{id}", rest.Edit(store.HotWordREST, s.Edit))
	api.Handle("DELETE /hotword/{id}", rest.Remove(store.HotWordREST, s.Remove))
	api.Handle("POST /hotword/batch-delete", rest.RemoveMany(store.HotWordREST, s.RemoveMany))
}
