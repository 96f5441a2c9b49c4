package compat

const seedSQL = `
INSERT INTO author (email, name, token) VALUES ('ann@example.com', 'Ann', 'secret'), ('bob@example.com', 'Bob', NULL), ('cy@example.com', 'Cy', NULL);
INSERT INTO post (author_id, state, likes, price, tags) VALUES (1, 'live', 5, 1.50, '{a,"b c"}'), (1, 'draft', 0, NULL, '{}'), (2, 'live', 9, NULL, '{}');
INSERT INTO visit VALUES (1, '2024-02-29', '2024-02-29 12:00:00.5Z'), (3, '2024-03-01', '2024-03-01 08:00Z');
INSERT INTO topic VALUES ('00000000-0000-0000-0000-00000000000a', 'Go');`

const (
	topicID = `"00000000-0000-0000-0000-00000000000a"`
	visitID = `{"post_id": 1, "day": "2024-02-29T00:00:00Z"}`
)

// reads has every kind of cache entry, present and absent.
var reads = []string{
	`Author.GetByID 1`,
	`Author.GetByID 3`,
	`Author.GetByIDs [2, 4]`,
	`Author.GetByEmail "ann@example.com"`,
	`Author.GetByEmail "ann@example.org"`,
	`Author.GetByEmail "an-address-that-is-too-long-to-appear-in-a-key-as-itself@example.com"`,
	`Author.GetByName "ANN"`,
	`Author.GetByToken "secret"`,
	`Author.GetByToken "another"`,
	`Author.List {"OrderBy": ["-name"], "PageSize": 2}`,
	`Author.Count {"NamePrefix": "A"}`,
	`Post.GetByIDs [1, 2, 3, 4]`,
	`Post.List {"Where": {"AuthorID": 1}, "OrderBy": ["-likes"]}`,
	`Post.List {"Where": {"StateIn": ["live"]}, "SkipCount": true}`,
	`Post.Count {"AuthorID": 2, "State": "live"}`,
	`Post.LoadAuthor [{"author_id": 2}]`,
	`Post.ListByAuthor [{"id": 1}, {"id": 2}]`,
	`Visit.GetByID ` + visitID,
	`Visit.ListByPost [{"id": 1}, {"id": 3}]`,
	`Visit.Count {}`,
	`Topic.GetByID ` + topicID,
	`Topic.List {}`,
}

// writes each change the answer to some read.
var writes = []string{
	`Author.Add {"email": "di@example.com", "name": "Di"}`,
	`Author.Edit 1 {"email": "ann@example.org"}`,
	`Author.Edit 1 {"token": "another"}`,
	`Author.UpsertByEmail {"email": "ann@example.org", "name": "Zoe"}`,
	`Author.Remove 2`,
	`Author.Restore 2`,
	`Post.Add {"author_id": 2, "state": "live", "price": "20"}`,
	`Post.Edit 2 {"likes_by": 7, "if_version": 1}`,
	`Post.Edit 2 {"state": "live"}`,
	`Post.Edit 1 {"tags": ["d"]}`,
	`Post.Edit 2 {"author_id": 2}`,
	`Visit.Edit ` + visitID + ` {"last_at": "2024-02-29T13:00:00Z"}`,
	`Visit.UpsertByID {"post_id": 1, "day": "2024-03-02T00:00:00Z", "last_at": "2024-03-02T09:00:00Z"}`,
	`Topic.Edit ` + topicID + ` {"title": "SQL"}`,
	`Author.Purge 2`,
	`Post.RemoveMany [1, 9]`,
	`Topic.Remove ` + topicID,
}

// refusals fail, and change nothing.
var refusals = []string{
	`Author.Add {"email": "other@example.com", "name": "ann"}`,
	`Author.Remove 9`,
	`Post.Edit 1 {"likes": 1, "if_version": 2}`,
}
