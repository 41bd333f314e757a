-- Of the tables in schema.sql. A new catalog gets them once it is full, which is much quicker.

CREATE INDEX posts_by_author ON posts (author, created_at);
CREATE INDEX replies ON posts (reply_to, created_at) WHERE reply_to IS NOT NULL;
CREATE INDEX reposts ON posts (repost_of, created_at) WHERE repost_of IS NOT NULL;
CREATE INDEX quotes ON posts (quote_of, created_at) WHERE quote_of IS NOT NULL;
CREATE INDEX conversations ON posts (conversation) WHERE conversation IS NOT NULL;
CREATE INDEX repeating ON posts (repeats) WHERE repeats IS NOT NULL;
CREATE INDEX edits ON posts (first_version) WHERE first_version IS NOT NULL;
CREATE INDEX sampled ON posts (checksum) WHERE checksum < 0x4000000;  -- one in 64
CREATE INDEX own_but_embedded ON sightings (post) WHERE url IS NOT NULL AND NOT direct;
CREATE INDEX profiles_by_handle ON profiles (handle, account);
CREATE INDEX profiles_by_account ON profiles (account);
CREATE INDEX protected_profiles ON profiles (account) WHERE protected = 1;
CREATE INDEX marks_by_key ON marks (is_post, key);
CREATE INDEX marks_by_state ON marks (state, is_post);
CREATE INDEX ties_by_account ON ties (kind, account, target);
CREATE INDEX unread_segments ON segments (origin) WHERE NOT is_read;
CREATE INDEX problems_by_file ON problems (file);
CREATE INDEX redirects ON captures (redirect_key) WHERE redirect_key IS NOT NULL;
