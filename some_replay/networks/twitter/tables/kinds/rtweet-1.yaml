# rtweet since 1.0 has the API's names. Authors are there if `users_data` was bound to the tweets.
name: rtweet
extends: api-v1
known_by: [display_text_width, favorited_by, scopes]
timezone: unknown
columns:
  # These are in list columns, which R writes as empty cells or as its own code.
  links.url: []
  media.url: []
  place.name: []
  place.lon_lat: []
  retweet_of.id: []
  author.id: [user_id_str, user_id, id_str.1]
  author.handle: [screen_name, user_screen_name]
  author.name: [name, user_name]
  author.description: description
  author.location: location
  author.avatar: profile_image_url_https
  author.banner: profile_banner_url
  author.created_at: [user_created_at, created_at.1]
  author.verified: verified
  author.protected: [protected, user_protected]
  author.followers: followers_count
  author.following: friends_count
  author.posts: statuses_count
  author.likes: favourites_count
