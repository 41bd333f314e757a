# snscrape's tweets through pandas, with `json_normalize` or without.
name: snscrape
known_by: [rawContent, renderedContent, conversationId, likeCount]
columns:
  id: [id_str, id]
  url: url
  created_at: date
  text: [rawContent, content]
  lang: lang
  source: [sourceLabel, source]
  conversation_id: [conversationIdStr, conversationId]
  likes: likeCount
  retweets: retweetCount
  replies: replyCount
  quotes: quoteCount
  views: viewCount
  links.url: [links.url, outlinks]
  links.short: [links.tcourl, tcooutlinks]
  mentions.handle: mentionedUsers.username
  mentions.id: mentionedUsers.id
  media.url: media.fullUrl
  media.poster: media.thumbnailUrl
  media.alt: media.altText
  media.variants: media.variants
  place.name: place.fullName
  place.country: place.country
  place.country_code: place.countryCode
  reply_to.id: [inReplyToTweetIdStr, inReplyToTweetId]
  reply_to.author.id: [inReplyToUser.id_str, inReplyToUser.id]
  reply_to.author.handle: inReplyToUser.username
  retweet_of.id: retweetedTweet.id
  retweet_of.url: retweetedTweet.url
  retweet_of.created_at: retweetedTweet.date
  retweet_of.text: [retweetedTweet.rawContent, retweetedTweet.content]
  retweet_of.likes: retweetedTweet.likeCount
  retweet_of.retweets: retweetedTweet.retweetCount
  retweet_of.links.url: [retweetedTweet.links.url, retweetedTweet.outlinks]
  retweet_of.links.short: [retweetedTweet.links.tcourl, retweetedTweet.tcooutlinks]
  retweet_of.media.url: retweetedTweet.media.fullUrl
  retweet_of.media.poster: retweetedTweet.media.thumbnailUrl
  retweet_of.media.variants: retweetedTweet.media.variants
  retweet_of.reply_to.id: [retweetedTweet.inReplyToTweetIdStr, retweetedTweet.inReplyToTweetId]
  retweet_of.author.id: [retweetedTweet.user.id_str, retweetedTweet.user.id]
  retweet_of.author.handle: retweetedTweet.user.username
  retweet_of.author.name: retweetedTweet.user.displayname
  retweet_of.author.protected: retweetedTweet.user.protected
  quote_of.id: quotedTweet.id
  quote_of.url: [quotedTweet.url, quotedTweet]
  quote_of.created_at: quotedTweet.date
  quote_of.text: [quotedTweet.rawContent, quotedTweet.content]
  quote_of.links.url: [quotedTweet.links.url, quotedTweet.outlinks]
  quote_of.links.short: [quotedTweet.links.tcourl, quotedTweet.tcooutlinks]
  quote_of.media.url: quotedTweet.media.fullUrl
  quote_of.media.poster: quotedTweet.media.thumbnailUrl
  quote_of.media.variants: quotedTweet.media.variants
  quote_of.reply_to.id: [quotedTweet.inReplyToTweetIdStr, quotedTweet.inReplyToTweetId]
  quote_of.author.id: [quotedTweet.user.id_str, quotedTweet.user.id]
  quote_of.author.handle: quotedTweet.user.username
  quote_of.author.name: quotedTweet.user.displayname
  quote_of.author.protected: quotedTweet.user.protected
  author.id: [user.id_str, user.id]
  author.handle: [user.username, username]
  author.name: user.displayname
  author.description: [user.rawDescription, user.description]
  author.location: user.location
  author.avatar: user.profileImageUrl
  author.banner: user.profileBannerUrl
  author.created_at: user.created
  author.verified: user.verified
  author.protected: user.protected
  author.followers: user.followersCount
  author.following: user.friendsCount
  author.posts: user.statusesCount
  author.likes: user.favouritesCount
