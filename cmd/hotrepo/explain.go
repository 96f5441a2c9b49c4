package main

import (
	"context"
	"flag"
	"io"

	"github.com/hotrepo/hotrepo/generator"
	"github.com/hotrepo/hotrepo/generator/schema"
)

func explainCommand(flags *flag.FlagSet) action {
	path, out := schemaFlag(flags), outFlag(flags)
	mermaid := flags.Bool("mermaid", false, "print a Mermaid diagram instead of text")
	return func(ctx context.Context, stdout, _ io.Writer) error {
		s, err := schema.Read(*path)
		if err != nil {
			return err
		}
		text, err := generator.Explain(ctx, s, *out, *mermaid)
		if err != nil {
			return err
		}
		_, err = stdout.Write(text)
		return err
	}
}
