package controller

import (
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/service"
	"github.com/hotrepo/hotrepo/example/store"
)

func routeOrder(api *rest.API, core *service.Core) {
	s := service.OrderService{Core: core}
	api.Handle("GET /orders", rest.List(store.OrderREST, s.List))
	api.Handle("GET /orders/{id}", rest.Get(store.OrderREST, s.Get))
	api.Handle("POST /orders", rest.Create(store.OrderREST, s.Add))
	api.Handle("PATCH /orders/{id}", rest.Edit(store.OrderREST, s.Edit))
	api.Handle("DELETE /orders/{id}", rest.Remove(store.OrderREST, s.Remove))
	api.Handle("POST /orders/batch-delete", rest.RemoveMany(store.OrderREST, s.RemoveMany))
}
