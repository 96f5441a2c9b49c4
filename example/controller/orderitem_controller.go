package controller

import (
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/service"
	"github.com/hotrepo/hotrepo/example/store"
)

func routeOrderItem(api *rest.API, core *service.Core) {
	s := service.OrderItemService{Core: core}
	api.Handle("GET /order_items", rest.List(store.OrderItemREST, s.List))
	api.Handle("GET /order_items/{order_id}/{line_no}", rest.Get(store.OrderItemREST, s.Get))
	api.Handle("POST /order_items", rest.Create(store.OrderItemREST, s.Add))
	api.Handle("PATCH /order_items/{order_id}/{line_no}", rest.Edit(store.OrderItemREST, s.Edit))
	api.Handle("DELETE /order_items/{order_id}/{line_no}", rest.Remove(store.OrderItemREST, s.Remove))
	api.Handle("POST /order_items/batch-delete", rest.RemoveMany(store.OrderItemREST, s.RemoveMany))
}
