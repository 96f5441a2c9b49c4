package main

import (
	"cmp"
	"context"
	"flag"
	"io"

	"github.com/hotrepo/hotrepo/generator"
	"github.com/hotrepo/hotrepo/generator/output"
	"github.com/hotrepo/hotrepo/generator/schema"
)

func generateCommand(flags *flag.FlagSet) action {
	path, out := schemaFlag(flags), outFlag(flags)
	return func(ctx context.Context, _, _ io.Writer) error {
		files, err := generatedFiles(ctx, *path, *out)
		if err != nil {
			return err
		}
		return output.Write(ctx, *out, files)
	}
}

func diffCommand(flags *flag.FlagSet) action {
	path, out := schemaFlag(flags), outFlag(flags)
	return func(ctx context.Context, stdout, _ io.Writer) error {
		files, err := generatedFiles(ctx, *path, *out)
		if err != nil {
			return err
		}
		diff, err := output.Diff(*out, files)
		if err != nil || len(diff) == 0 {
			return err
		}
		_, err = stdout.Write(diff)
		return cmp.Or(err, errDifferent)
	}
}

func generatedFiles(ctx context.Context, path, out string) (output.Files, error) {
	s, err := schema.Read(path)
	if err != nil {
		return nil, err
	}
	return generator.Generate(ctx, s, out)
}
