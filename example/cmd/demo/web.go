package main

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/hotrepo/hotrepo/example/controller"
	"github.com/hotrepo/hotrepo/example/service"
	"github.com/hotrepo/hotrepo/example/store"
	"github.com/hotrepo/hotrepo/runtime"
	"github.com/hotrepo/hotrepo/runtime/rest"
)

//go:embed page
var page embed.FS

// site returns the scaffolded service under /api, its metrics, and the page.
// Unlike cmd/server it asks for no token, since its data is throwaway.
func site(db *store.DB, visitors *load, cacheName string, log *slog.Logger) (http.Handler, error) {
	anyone := func(*http.Request) (service.Actor, error) { return service.Actor{ID: fmt.Sprint(ada)}, nil }
	api, err := controller.New(&service.Core{DB: db, Log: log}, anyone)
	if err != nil {
		return nil, err
	}
	api.Handle("GET /demo/state", func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", "application/json")
		return json.NewEncoder(w).Encode(map[string]any{"cache": cacheName, "load": visitors.settings.Load(), "stats": db.Stats()})
	})
	api.Handle("PUT /demo/load", func(w http.ResponseWriter, r *http.Request) error {
		var s loadSettings
		if err := json.NewDecoder(r.Body).Decode(&s); err != nil || s.Writes > 100 {
			return &rest.Problem{Status: http.StatusBadRequest, Detail: `Send {"on": true, "writes": 5}, with writes from 0 to 100.`}
		}
		visitors.settings.Store(&s)
		w.WriteHeader(http.StatusNoContent)
		return nil
	})
	api.Handle("POST /demo/flush", func(w http.ResponseWriter, r *http.Request) error {
		if err := db.HotWord.Flush(r.Context()); err != nil {
			return err
		}
		w.WriteHeader(http.StatusNoContent)
		return nil
	})
	scrape, err := metrics(db)
	if err != nil {
		return nil, err
	}
	files, err := fs.Sub(page, "page")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/api/", http.StripPrefix("/api", withCosts(api)))
	mux.Handle("GET /metrics", scrape)
	mux.Handle("/", http.FileServerFS(files))
	return http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(mux), 1<<20), nil
}

// withCosts says in each response's headers what its call of a repository cost.
func withCosts(h http.Handler) http.Handler {
	const maxNames = 32
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.ServeHTTP(w, r.WithContext(runtime.Observe(r.Context(), func(_ context.Context, e runtime.Event) {
			header := w.Header()
			header.Set("Hotrepo-Method", e.Method)
			header.Set("Hotrepo-Source", e.Source.String())
			header.Set("Hotrepo-Queries", strconv.Itoa(e.Queries))
			header.Set("Hotrepo-Microseconds", fmt.Sprint(e.Duration.Microseconds()))
			if names := e.Invalidated; len(names) > maxNames {
				header.Set("Hotrepo-Invalidated", strings.Join(names[:maxNames], " ")+" ...")
			} else if len(names) > 0 {
				header.Set("Hotrepo-Invalidated", strings.Join(names, " "))
			}
		})))
	})
}
