// Serve runs the pinned package as a peer. It writes an empty reply once it is
// open, and then answers each request on its input, all in JSON.
//
//	serve DATABASE_URL REDIS_ADDRESS...
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/hotrepo/hotrepo/test/system/compat/peer"
	pinned "github.com/hotrepo/hotrepo/test/system/compat/pinned"
)

func main() {
	if err := serve(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context, database string, servers []string) error {
	p, err := peer.Open(ctx, pinned.Open, database, servers)
	if err != nil {
		return err
	}
	defer p.Close()
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var reply peer.Reply
	for {
		if err := out.Encode(reply); err != nil || !in.More() {
			return err
		}
		var r peer.Request
		if err := in.Decode(&r); err != nil {
			return err
		}
		if reply, err = p.Do(ctx, r); err != nil {
			return err
		}
	}
}
