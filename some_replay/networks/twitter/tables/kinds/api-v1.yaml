# The names of API v1.1, as pandas gives them to columns, with `json_normalize` or without.
name: API v1.1 fields
known_by: [id_str, user.screen_name, in_reply_to_status_id_str]
columns:
  id: [id_str, id]
  created_at: created_at
  text: [extended_tweet.full_text, full_text, text]
  truncated: truncated
  lang: lang
  source: source
  sensitive: possibly_sensitive
  likes: favorite_count
  retweets: retweet_count
  replies: reply_count
  quotes: quote_count
  links.url: [extended_tweet.entities.urls.expanded_url, entities.urls.expanded_url]
  links.short: [extended_tweet.entities.urls.url, entities.urls.url]
  mentions.handle: entities.user_mentions.screen_name
  mentions.id: entities.user_mentions.id_str
  media.url:
    - extended_tweet.extended_entities.media.media_url_https
    - extended_entities.media.media_url_https
    - entities.media.media_url_https
  media.variants: extended_entities.media.video_info.variants
  place.name: place.full_name
  place.country: place.country
  place.country_code: place.country_code
  place.lon_lat: coordinates.coordinates
  reply_to.id: [in_reply_to_status_id_str, in_reply_to_status_id]
  reply_to.author.id: [in_reply_to_user_id_str, in_reply_to_user_id]
  reply_to.author.handle: in_reply_to_screen_name
  retweet_of.id: retweeted_status.id_str
  retweet_of.created_at: retweeted_status.created_at
  retweet_of.text:
    - retweeted_status.extended_tweet.full_text
    - retweeted_status.full_text
    - retweeted_status.text
  retweet_of.likes: retweeted_status.favorite_count
  retweet_of.retweets: retweeted_status.retweet_count
  retweet_of.author.id: retweeted_status.user.id_str
  retweet_of.author.handle: retweeted_status.user.screen_name
  retweet_of.author.name: retweeted_status.user.name
  retweet_of.author.protected: retweeted_status.user.protected
  quote_of.id: [quoted_status.id_str, quoted_status_id_str, quoted_status_id]
  author.id: [user.id_str, user.id]
  author.handle: user.screen_name
  author.name: user.name
  author.description: user.description
  author.location: user.location
  author.website: user.url
  author.avatar: user.profile_image_url_https
  author.banner: user.profile_banner_url
  author.created_at: user.created_at
  author.verified: user.verified
  author.protected: user.protected
  author.followers: user.followers_count
  author.following: user.friends_count
  author.posts: user.statuses_count
  author.likes: user.favourites_count
when:
  truncated: {full_text: "", extended_tweet: "", extended_tweet.full_text: ""}
