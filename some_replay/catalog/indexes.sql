-- The large indexes of schema.sql's tables. A new catalog gets them once it is full: that is quicker.

CREATE INDEX posts_by_author ON posts (author, created_at);
CREATE INDEX profiles_by_handle ON profiles (handle, account);
CREATE INDEX profiles_by_account ON profiles (account);
CREATE INDEX noindex_profiles ON profiles (account) WHERE noindex;
CREATE INDEX relations_by_account ON relations (kind, account, target);
CREATE INDEX without_profile ON sightings (post) WHERE profile IS NULL;
