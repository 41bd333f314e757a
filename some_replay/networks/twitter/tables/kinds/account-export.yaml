# tweets.csv, from exports until 2018. It does not name the account.
name: account export
known_by: [expanded_urls, retweeted_status_id, retweeted_status_user_id]
columns:
  id: tweet_id
  created_at: timestamp
  text: text
  source: source
  links.url: expanded_urls
  reply_to.id: in_reply_to_status_id
  reply_to.author.id: in_reply_to_user_id
  retweet_of.id: retweeted_status_id
  retweet_of.author.id: retweeted_status_user_id
