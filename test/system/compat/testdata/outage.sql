TRUNCATE author, post, visit, topic;

INSERT INTO author (id, email, name, token, deleted_at) OVERRIDING SYSTEM VALUE VALUES
('3', 'cy@example.com', 'Cy', NULL, NULL),
('4', 'di@example.com', 'Di', NULL, NULL),
('1', 'ann@example.org', 'Zoe', NULL, NULL),
('2', 'bob@example.com', 'Bob', NULL, NULL);

INSERT INTO post (id, author_id, state, likes, price, tags, version) OVERRIDING SYSTEM VALUE VALUES
('3', '2', 'live', '9', NULL, '{}', '1'),
('4', '2', 'live', '0', '20.00', '{}', '1'),
('1', '1', 'live', '5', '1.50', '{d}', '2'),
('2', '2', 'live', '7', NULL, '{}', '4');

INSERT INTO visit (post_id, day, last_at) OVERRIDING SYSTEM VALUE VALUES
('3', '2024-03-01', '2024-03-01 08:00:00+00'),
('1', '2024-02-29', '2024-02-29 13:00:00+00'),
('1', '2024-03-02', '2024-03-02 09:00:00+00');

INSERT INTO topic (id, title) OVERRIDING SYSTEM VALUE VALUES
('00000000-0000-0000-0000-00000000000a', 'SQL');

DELETE FROM hotrepo_journal; -- what the statements above put there

INSERT INTO hotrepo_roster (id, terms, ready, gone, seen) OVERRIDING SYSTEM VALUE VALUES
('OUT46TC5DKANN3JOQX4VATZGFM', '{"root": "ROOT", "cache": "hotrepo:store in Redis", "tables": {"post": {"plan": "e55e2c5e41", "rows": "9fda30f311", "parents": ["author"]}, "topic": {"plan": "151611adb0", "rows": "fadaa539b5", "local": true}, "visit": {"plan": "9d55bdf016", "rows": "a587c5a2a6", "parents": ["author", "post"]}, "author": {"plan": "e8f4f5e1d9", "rows": "3878517c46"}}, "placement": [""]}', 'true', 'false', '2026-12-27 11:53:36.01137+00');

INSERT INTO hotrepo_journal (relation, old, new, same) OVERRIDING SYSTEM VALUE VALUES
('author', NULL, '{"id": "4", "email": "di@example.com", "#token": null}', NULL),
('author', '{"id": "1", "email": "ann@example.com", "#token": "2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b"}', '{"id": "1", "email": "ann@example.org", "#token": "2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b"}', '{id,name,token,deleted_at}'),
('author', '{"id": "1", "email": "ann@example.org", "#token": "2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b"}', '{"id": "1", "email": "ann@example.org", "#token": "ae448ac86c4e8e4dec645729708ef41873ae79c6dff84eff73360989487f08e5"}', '{id,email,name,deleted_at}'),
('author', '{"id": "1", "email": "ann@example.org", "#token": "ae448ac86c4e8e4dec645729708ef41873ae79c6dff84eff73360989487f08e5"}', '{"id": "1", "email": "ann@example.org", "#token": null}', '{id,email,deleted_at}'),
('author', '{"id": "2", "email": "bob@example.com", "#token": null}', '{"id": "2", "email": "bob@example.com", "#token": null}', '{id,email,name,token}'),
('author', '{"id": "2", "email": "bob@example.com", "#token": null}', '{"id": "2", "email": "bob@example.com", "#token": null}', '{id,email,name,token}'),
('post', NULL, '{"id": "4", "author_id": "2"}', NULL),
('post', NULL, '{"id": "4", "author_id": "2"}', NULL),
('post', '{"id": "2", "author_id": "1"}', '{"id": "2", "author_id": "1"}', '{id,author_id,state}'),
('post', '{"id": "2", "author_id": "1"}', '{"id": "2", "author_id": "1"}', '{id,author_id,state}'),
('post', '{"id": "2", "author_id": "1"}', '{"id": "2", "author_id": "1"}', '{id,author_id,likes}'),
('post', '{"id": "2", "author_id": "1"}', '{"id": "2", "author_id": "1"}', '{id,author_id,likes}'),
('post', '{"id": "1", "author_id": "1"}', '{"id": "1", "author_id": "1"}', '{id,author_id,state,likes}'),
('post', '{"id": "1", "author_id": "1"}', '{"id": "1", "author_id": "1"}', '{id,author_id,state,likes}'),
('post', '{"id": "2", "author_id": "1"}', '{"id": "2", "author_id": "2"}', '{id,state,likes}'),
('post', '{"id": "2", "author_id": "1"}', '{"id": "2", "author_id": "2"}', '{id,state,likes}'),
('visit', '{"day": "1709164800000000", "post_id": "1"}', '{"day": "1709164800000000", "post_id": "1"}', '{post_id,day}'),
('visit', NULL, '{"day": "1709337600000000", "post_id": "1"}', NULL),
('topic', '{"id": "00000000-0000-0000-0000-00000000000a"}', '{"id": "00000000-0000-0000-0000-00000000000a"}', '{id}');
