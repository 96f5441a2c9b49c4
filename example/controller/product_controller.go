package controller

import (
	"github.com/hotrepo/hotrepo/runtime/rest"

	"github.com/hotrepo/hotrepo/example/service"
	"github.com/hotrepo/hotrepo/example/store"
)

func routeProduct(api *rest.API, core *service.Core) {
	s := service.ProductService{Core: core}
	api.Handle("GET /products", rest.List(store.ProductREST, s.List))
	api.Handle("GET /products/{id}", rest.Get(store.ProductREST, s.Get))
	api.Handle("POST /products", rest.Create(store.ProductREST, s.Add))
	api.Handle("PATCH /products/{id}", rest.Edit(store.ProductREST, s.Edit))
	api.Handle("DELETE /products/{id}", rest.Remove(store.ProductREST, s.Remove))
	api.Handle("POST /products/batch-delete", rest.RemoveMany(store.ProductREST, s.RemoveMany))
}
