package scaffold

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// importPath returns the import path of a folder, which need not exist yet.
func importPath(folder string) (string, error) {
	dir, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	for below := ""; ; dir, below = filepath.Dir(dir), path.Join(filepath.Base(dir), below) {
		if mod, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			name := path.Join(modfile.ModulePath(mod), below)
			return name, module.CheckImportPath(name)
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("folder %s is in no Go module; run go mod init first", folder)
		}
	}
}
