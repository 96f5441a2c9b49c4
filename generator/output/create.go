package output

import (
	"errors"
	"os"
	"path/filepath"
)

// Create writes a file that the user will own, and the folders above it. If
// path is taken, the error matches [os.ErrExist].
func Create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path)) // or a second run would keep the fragment
	}
	return nil
}
