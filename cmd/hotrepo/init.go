package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"path/filepath"

	"github.com/hotrepo/hotrepo/generator/starter"
)

func initCommand(flags *flag.FlagSet) action {
	path := flags.String("schema", "", "the schema `FILE` (default "+defaultSchema+" in the package's folder)")
	out := flags.String("out", "", "the `FOLDER` of the generated package (default the schema's, or else .)")
	return func(_ context.Context, stdout, _ io.Writer) error {
		written, err := starter.Write(cmp.Or(*path, filepath.Join(*out, defaultSchema)), cmp.Or(*out, filepath.Dir(*path)))
		for _, name := range written {
			fmt.Fprintln(stdout, "Wrote", name)
		}
		if err == nil {
			fmt.Fprintln(stdout, "Next: describe your tables in the schema, and run go generate ./...")
		}
		return err
	}
}
