package main

import (
	"context"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/hotrepo/hotrepo/example/store"
	"github.com/hotrepo/hotrepo/runtime"
)

// The ids that seed's rows get in an empty database.
const (
	ada                 int64 = 1
	kettle, teapot, mug int64 = 1, 2, 3
)

// There is a hot word for each style of each tea.
var (
	teas = []string{
		"sencha", "matcha", "earl grey", "oolong", "darjeeling", "jasmine", "rooibos", "chai", "pu-erh", "assam",
		"genmaicha", "hojicha", "chamomile", "peppermint", "gyokuro", "keemun", "ceylon", "longjing", "nilgiri", "kukicha",
	}
	styles = []string{
		"", "latte", "ice cream", "cake", "lemonade", "soda", "biscuits", "syrup", "bags", "gift box",
		"sampler", "recipes", "caffeine", "history", "cold brew", "loose leaf", "pudding", "sorbet", "tin", "harvest",
	}
)

func seed(ctx context.Context, db *store.DB) error {
	var words []store.HotWordAdd
	for _, style := range styles {
		for _, tea := range teas {
			sort := len(styles)*len(teas) - len(words)
			words = append(words, store.HotWordAdd{Title: strings.TrimSpace(tea + " " + style), Sort: runtime.Some(int32(sort))})
		}
	}
	product := func(sku, name, price string, stock int32) store.ProductAdd {
		return store.ProductAdd{Sku: sku, Name: name, Price: decimal.RequireFromString(price), Stock: runtime.Some(stock)}
	}
	ctx = runtime.WithActor(ctx, ada)
	return db.Tx(ctx, func(tx *store.Tx) error {
		if _, err := tx.User.Add(ctx, store.UserAdd{Email: "ada@example.com", Name: "Ada"}); err != nil {
			return err
		}
		if _, err := tx.HotWord.AddMany(ctx, words); err != nil {
			return err
		}
		_, err := tx.Product.AddMany(ctx, []store.ProductAdd{
			product("KET-1", "Kettle", "40.00", 5), product("POT-1", "Teapot", "25.00", 1), product("MUG-1", "Mug", "8.00", 60),
		})
		return err
	})
}
