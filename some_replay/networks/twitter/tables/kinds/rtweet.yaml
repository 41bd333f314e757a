# rtweet before 1.0.
name: rtweet
known_by: [is_retweet, is_quote, status_url, reply_to_status_id, retweet_status_id, screen_name]
retweets: original
columns:
  id: status_id
  url: status_url
  created_at: created_at
  text: text
  lang: lang
  source: source
  is_retweet: is_retweet
  likes: favorite_count
  retweets: retweet_count
  replies: reply_count
  quotes: quote_count
  links.url: [urls_expanded_url, urls_expanded]
  links.short: urls_t.co
  mentions.handle: mentions_screen_name
  mentions.id: mentions_user_id
  media.url: [ext_media_url, media_url]
  media.short: [ext_media_t.co, media_t.co]
  place.name: [place_full_name, place_name]
  place.country: country
  place.country_code: country_code
  place.lon_lat: coords_coords
  place.lat_lon: geo_coords
  place.box: bbox_coords
  reply_to.id: [reply_to_status_id, in_reply_to_status_status_id]
  reply_to.author.id: [reply_to_user_id, in_reply_to_status_user_id]
  reply_to.author.handle: [reply_to_screen_name, in_reply_to_status_screen_name]
  retweet_of.id: retweet_status_id
  retweet_of.text: retweet_text
  retweet_of.created_at: retweet_created_at
  retweet_of.source: retweet_source
  retweet_of.likes: retweet_favorite_count
  retweet_of.retweets: retweet_retweet_count
  retweet_of.author.id: retweet_user_id
  retweet_of.author.handle: retweet_screen_name
  retweet_of.author.name: retweet_name
  retweet_of.author.description: retweet_description
  retweet_of.author.location: retweet_location
  retweet_of.author.verified: retweet_verified
  retweet_of.author.followers: retweet_followers_count
  retweet_of.author.following: retweet_friends_count
  retweet_of.author.posts: retweet_statuses_count
  quote_of.id: [quoted_status_id, quote_status_id]
  quote_of.text: quoted_text
  quote_of.created_at: quoted_created_at
  quote_of.source: quoted_source
  quote_of.likes: quoted_favorite_count
  quote_of.retweets: quoted_retweet_count
  quote_of.author.id: quoted_user_id
  quote_of.author.handle: quoted_screen_name
  quote_of.author.name: quoted_name
  quote_of.author.description: quoted_description
  quote_of.author.location: quoted_location
  quote_of.author.verified: quoted_verified
  quote_of.author.followers: quoted_followers_count
  quote_of.author.following: quoted_friends_count
  quote_of.author.posts: quoted_statuses_count
  author.id: user_id
  author.handle: screen_name
  author.name: name
  author.description: description
  author.location: location
  author.website: [profile_expanded_url, profile_url]
  author.avatar: profile_image_url
  author.banner: profile_banner_url
  author.lang: account_lang
  author.created_at: account_created_at
  author.verified: verified
  author.protected: protected
  author.followers: followers_count
  author.following: friends_count
  author.posts: statuses_count
  author.likes: favourites_count
