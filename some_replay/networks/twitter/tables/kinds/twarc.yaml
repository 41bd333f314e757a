# json2csv of twarc 1. Its versions differ in the columns about retweets, some of them misspelled.
name: twarc
known_by: [tweet_url, parsed_created_at, user_screen_name, retweet_or_quote_id, reweet_id]
columns:
  id: id
  url: tweet_url
  created_at: [created_at, parsed_created_at]
  text: text
  lang: lang
  source: source
  sensitive: possibly_sensitive
  likes: favorite_count
  retweets: retweet_count
  links.url: urls
  media.url: media
  place.name: place
  place.lon_lat: coordinates
  reply_to.id: in_reply_to_status_id
  reply_to.author.id: in_reply_to_user_id
  reply_to.author.handle: in_reply_to_screen_name
  retweet_of.id: [retweet_or_quote_id, reweet_or_quote_id, retweet_id, reweet_id]
  retweet_of.text: rt_text
  retweet_of.author.id: [retweet_or_quote_user_id, retweet_user_id]
  retweet_of.author.handle: [retweet_or_quote_screen_name, retweet_screen_name]
  quote_of.id: [retweet_or_quote_id, reweet_or_quote_id]
  quote_of.author.id: retweet_or_quote_user_id
  quote_of.author.handle: retweet_or_quote_screen_name
  author.id: user_id
  author.handle: user_screen_name
  author.name: user_name
  author.description: user_description
  author.location: user_location
  author.website: user_urls
  author.created_at: user_created_at
  author.verified: user_verified
  author.protected: user_protected
  author.followers: user_followers_count
  author.following: user_friends_count
  author.posts: user_statuses_count
  author.likes: user_favourites_count
when:
  retweet_of: [{tweet_type: retweet}, {tweet_type: "", text: "RT @*"}]
