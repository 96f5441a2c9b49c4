package cache

// IsRefreshing reports whether a refresh of the entry at key has begun and has yet to end.
func (c *Cache) IsRefreshing(key string) bool {
	_, begun := c.refreshing.Load(key)
	return begun
}
