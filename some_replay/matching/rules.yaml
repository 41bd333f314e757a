# Which URLs mean the same resource, in pywb's rule format. They come before pywb's own rules,
# and after those that a site adds in config.yaml. See docs/resources.md.
#
# A `sub` rule cuts a URL down to the part that identifies its resource. Two URLs match when they
# are cut down to the same thing, letter case included. Three keys are our additions: `prefer`
# lists the sizes that a card would rather show, best first; `id` and `except_mime` are explained
# where they are used.

default_filters:
  # Each of these is tried on one query parameter at a time, together with pywb's own list, which
  # has the cache-busters (`_=123`, `cb=123`, JSONP callbacks).
  url_normalize:
    - match: '[?&](utm_\w*|__twitter_impression|ref_src|ref_url|twclid)(=.*)?$'
      replace: ''
    - match: '[?&](fbclid|gclid|gclsrc|dclid|gbraid|wbraid|msclkid|yclid|ttclid|igshid)(=.*)?$'
      replace: ''
    - match: '[?&](mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|mkt_tok|vero_id|ns_campaign|ns_source)=.*$'
      replace: ''
    - match: '[?&](nocache|_ts|\w*bust(er)?)=[\d.]*$'
      replace: ''

rules:
  # Photos and video posters: ID.jpg, ID.jpg:large, ID?format=jpg&name=small
  - url_prefix:
      - 'com,twimg,pbs)/media/'
      - 'com,twimg,pbs)/card_img/'
      - 'com,twimg,pbs)/tweet_video_thumb/'
      - 'com,twimg,pbs)/ext_tw_video_thumb/'
      - 'com,twimg,pbs)/amplify_video_thumb/'
    fuzzy_lookup:
      re_type: sub
      match: '^([^?]*/[\w-]+)(\.\w+)?((:|%3[Aa])\w+)?(\?.*)?$'
      replace: '\1'
    id: true
    prefer:
      - '(:|name=)orig'
      - '(:|name=)4096x4096'
      - '(:|name=)large'
      - '(:|name=)medium|/[\w-]+(\.\w+)?(\?format=\w+)?$'  # no size means medium
      - '(:|name=)900x900'
      - '(:|name=)small'

  # Avatars: NAME_normal.jpg, NAME_400x400.jpg, NAME.jpg
  - url_prefix: 'com,twimg,'
    fuzzy_lookup:
      re_type: sub
      match: '^([^?]*/(?:default_)?profile_images/(?:\d+/)?[^/?]+?)(_(normal|bigger|mini|reasonably_small|x96|200x200|400x400))?(\.\w+)?(\?.*)?$'
      replace: '\1'
    id: true
    prefer:
      - '^(?!.*_(normal|bigger|mini|reasonably_small|x96|200x200|400x400)(\.|\?|$))'
      - '_400x400'
      - '_200x200'
      - '_(reasonably_small|x96)'
      - '_bigger'
      - '_normal'

  # Banners: ACCOUNT/TIME, ACCOUNT/TIME/1500x500, ACCOUNT/TIME/mobile
  - url_prefix: 'com,twimg,pbs)/profile_banners/'
    fuzzy_lookup:
      re_type: sub
      match: '^([^?]*/profile_banners/\d+/\d+)(/\w*)?(\?.*)?$'
      replace: '\1'
    prefer: ['/\d+$', '/1500x500', '/1080x360', '_retina', '/600x200', '/(web|ipad)']

  # Video: every whole MP4 under one video's number. Playlists and their segments are not the video.
  - url_prefix: 'com,twimg,video)/'
    fuzzy_lookup:
      re_type: sub
      match: '^([^?]*/(?:ext_tw_video|amplify_video)/\d+)/(?:p[ur]/)?vid/(?:avc1/)?\d+x\d+/[\w-]+\.mp4(\?.*)?$'
      replace: '\1/'
    id: true

  # Anything else from the video host, such as GIFs and playlists: `?tag=` is ignored.
  - url_prefix: 'com,twimg,video)/'
    fuzzy_lookup:
      re_type: sub
      match: '\?.*$'
      replace: ''
    id: true

  # `id: true` makes the CDX API respect letter case for these URLs, as replay does for all.
  - url_prefix: 'co,t)/'
    fuzzy_lookup:
      re_type: sub
      match: '\?.*$'
      replace: ''
    id: true

  # An embedded YouTube player is the same video whatever its settings.
  - url_prefix: ['com,youtube)/embed/', 'com,youtube-nocookie)/embed/']
    fuzzy_lookup:
      re_type: sub
      match: '^([^?]*/embed/(?!videoseries|live_stream)[\w-]+)(\?.*)?$'
      replace: '\1'

  # Scripts, styles and fonts match whatever their query. pywb's catch-all rule, which does this
  # for pages too, is left out.
  - url_prefix: ''
    fuzzy_lookup:
      re_type: sub
      match: '^(\w+://[^?]*/[^?]*\.(?:m?js|css|woff2?|ttf|otf|eot))(\?.*)?$'
      replace: '\1'
    except_mime: text/html  # such as an article about Node.js
