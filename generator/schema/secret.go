package schema

import "slices"

func (c *columnReader) checkSecret() {
	if !c.Secret {
		return
	}
	for _, key := range c.keysNotForSecrets() {
		c.errorf(key, "%s is a secret, so it cannot have %s; remove one of the two", c.Name, key)
	}
}

// keysNotForSecrets returns the keys that the column has, and that a secret cannot have.
func (c *columnReader) keysNotForSecrets() (keys []string) {
	for _, key := range []string{"filter", "sort", "scope", "counter", "auto", "identity", "json"} {
		value := c.get(key)
		if isEmpty(value) {
			continue
		}
		on, isFlag := asBool(value)
		if on || !isFlag {
			keys = append(keys, key)
		}
	}
	return keys
}

// checkSecrets refuses the uses of t's secrets that would cache them. A column that is generated
// from a secret becomes one too, unless it says otherwise.
func (r *reader) checkSecrets(tables []*Table, t *Table) {
	for _, c := range t.Columns {
		written := r.tables[t.Name.key()].columns[c.Name]
		source := secretBehind(t, c)
		inherits := source != nil && !written.has("secret")
		if !c.Secret && !inherits {
			continue
		}
		use := useNotForSecrets(tables, t, c)
		switch {
		case inherits && (use != "" || written.keysNotForSecrets() != nil):
			written.errorf("generated", "%s is made from the secret %s, and is used in a way that a secret cannot be; "+
				"write `secret: false` if it may be cached and shown, or else `secret: true`", c.Name, source.Name)
		case inherits:
			c.Secret = true
		case use != "":
			written.errorf("secret", "%s is a secret, so it cannot be in %s", c.Name, use)
		}
	}
}

// secretBehind returns a secret from which c is generated, or nil.
func secretBehind(t *Table, c *Column) *Column {
	if c.Generated == "" {
		return nil
	}
	for _, source := range t.Columns {
		if source.Secret && HasWord(c.Generated, source.Name) {
			return source
		}
	}
	return nil
}

// useNotForSecrets says what c is in that a secret cannot be in, and what to do instead. It is empty if there is nothing.
func useNotForSecrets(tables []*Table, t *Table, c *Column) string {
	joins := func(fk *ForeignKey) bool { return slices.Contains(fk.Columns, c) || slices.Contains(fk.References, c) }
	switch {
	case slices.Contains(t.Key, c):
		return "the primary key; make it unique instead"
	case slices.ContainsFunc(t.Order, func(s Sort) bool { return s.Column == c }):
		return "the table's order; remove it there"
	case slices.ContainsFunc(tables, func(t *Table) bool { return slices.ContainsFunc(t.ForeignKeys, joins) }):
		return "a foreign key; refer to the primary key"
	}
	return ""
}
