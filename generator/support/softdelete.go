package support

import (
	"crypto/sha256"
	"fmt"

	"github.com/hotrepo/hotrepo/generator/schema"
)

// SoftDeleteMarker returns the name of the function whose presence says that a column marks
// deleted rows. It outlives the schema that said so, and so lets check see that a later schema
// would bring those rows back.
func SoftDeleteMarker(table schema.Name, column string) string {
	name := "hotrepo_deleted_" + table.String() + "_" + column
	if len(name) > schema.MaxNameLength { // PostgreSQL would cut it short
		return fmt.Sprintf("hotrepo_deleted_%.8x", sha256.Sum256([]byte(name)))
	}
	return name
}

func softDeleteMarker(t *schema.Table) Function {
	return Function{
		Name:      SoftDeleteMarker(t.Name, t.Auto(schema.DeletedAt).Name),
		Body:      "\n-- Nothing calls this. It tells `hotrepo check` that the column marks deleted rows.\nBEGIN END\n",
		signature: "() RETURNS void\nLANGUAGE plpgsql",
	}
}
