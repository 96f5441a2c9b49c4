package main

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"

	"github.com/hotrepo/hotrepo/example/store"
	"github.com/hotrepo/hotrepo/runtime/telemetry"
)

// metrics returns the handler that Prometheus scrapes.
func metrics(db *store.DB) (http.Handler, error) {
	registry := prometheus.NewRegistry()
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}
	if _, err := telemetry.Metrics(metric.NewMeterProvider(metric.WithReader(exporter)), db.Stats); err != nil {
		return nil, err
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), nil
}
