"""Posts for each operator and each script, and the ids that each query must find among them."""

from tests.builders import (
    ADA,
    BO,
    photo,
    short_link,
    tweet,
    user,
    v2_page,
    v2_tweet,
    v2_user,
    video,
)

CY = user(103, "cy", name="Cy Dune", description="Sailor", location="Oslo", followers_count=700)
SCOTLAND, ENGLAND = (
    "🏴" + "".join(chr(0xE0000 + ord(c)) for c in code) + "\U000e007f"
    for code in ("gbsct", "gbeng")
)
WEB_APP = '<a href="https://app.example/">Twitter Web App</a>'


def at(longitude, latitude, **place):
    return {"coordinates": {"coordinates": [longitude, latitude]}, "place": place or None}


FIRST = tweet(
    "brexit boris https://cnn.example/2Tide?ref=a",
    id=1,
    by=CY,
    at="2020-01-01",
    reply_count=2,
    quote_count=1,
    favorite_count=5,
    retweet_count=4,
    source=WEB_APP,
)
PICTURED = tweet(
    "and @Bo_b", id=5, by=CY, reply_to=FIRST, media=[photo("P", "A buoy")], **at(179.99, 0)
)
TRACKED = "https://www.film.example/watch?v=a%2Fb&utm_source=x&a=1"
KBH = {"full_name": "Kbh", "country": "Rigsfællesskabet", "country_code": "DK"}
POLL = {"id": "9", "options": [{"label": "Kelp", "votes": 3}, {"label": "Wrack", "votes": 1}]}
OPERATED = [
    FIRST,
    tweet(id=2, by=BO, retweet_of=FIRST, retweet_count=4, favorite_count=5),
    tweet("brexit #vote", id=3, reply_to=FIRST, **at(12.57, 55.68, **KBH)),
    tweet("so $ABC", id=4, by=BO, quote_of=FIRST, **at(12.70, 55.76)),  # in the box, not the circle
    PICTURED,
    tweet(
        f"loop {TRACKED} again",
        id=6,
        media=[video(kind="animated_gif")],
        possibly_sensitive=True,
        lang="de",
    ),
    v2_page(
        [
            v2_tweet(
                7,
                "Which?",
                attachments={"poll_ids": ["9"]},
                edit_history_tweet_ids=["77", "7"],
                entities={"annotations": [{"type": "Place", "normalized_text": "New York"}]},
                context_annotations=[
                    {"domain": {"id": "10"}, "entity": {"id": "42", "name": "Sea"}},
                    {"domain": {"id": "10"}, "entity": {"id": "43", "name": "?!"}},
                ],
            )
        ],
        users=[v2_user()],
        polls=[POLL],
    ),
]
BY_OPERATOR = {
    "brexit NOT boris": "3",
    "brexit AND NOT (boris OR x)": "3",
    "brexit –boris": "3",
    "brexit −“boris”": "3",
    "«boris brexit»": "",
    "»brexit boris«": "1 2",
    "\u200e+from:cy\u200e": "1 5",
    "brexit exclude:retweets": "1 3",
    "brexit include:nativeretweets": "1 2 3",
    "brexit -is:nullcast exclude:news": "1 2 3",
    "min_replies:2 min_quotes:1": "1",
    "min_replies:3": "",
    "min_replies:0 loop": "6",
    "min_faves:1 OR min_retweets:1": "1",
    "filter:has_engagement": "1",
    "since_id:2 max_id:4": "3 4",
    "until_id:2": "1",
    "since_time:1577836800 until_time:1577836801": "1",
    "until:2020–01–02": "1",
    'source:"Twitter Web App"': "1",
    "source:twitter_web_app": "1",
    "source:twitter": "",
    "id:3 OR id:https://x.com/i/status/4": "3 4",
    "from:https://twitter.com/CY": "1 5",
    "from_user_id:103": "1 5",
    "to_user_id:103": "3 5",
    "to:cy -is:self_reply": "3",
    "in_reply_to_tweet_id:1": "3 5",
    "retweets_of:cy retweets_of:103 retweets_of:1": "2",
    "retweets_of_tweet_id:1 retweets_of_user_id:103": "2",
    "retweets_of:bo_b": "",
    "quotes_of:cy quotes_of:1 quotes_of:x.com/cy/status/1": "4",
    "quoted_tweet_id:1 quoted_user_id:103": "4",
    "lang:German": "6",
    "lang:deutsch": "6",
    "has:hashtags hashtag:VOTE": "3",
    "hashtag:#vote #VO*": "3",
    "mention:@bo_b @bo*": "5",
    "$a*": "4",
    "#brex* OR #ote* OR @and*": "",
    "brexit OR ()": "1 2 3",
    "brexit() boris": "1 2",
    "has:cashtags": "4",
    "filter:mentions mention:bo_b": "5",
    "has:poll card_name:poll2choice_text_only is:edited": "7",
    "card_name:poll3choice_text_only": "",
    "has:gif has:video_link -filter:safe": "6",
    'context:10.42 context:10.* context:*.42 entity:"new york" entity:sea': "7",
    "context:42.10 OR entity:york OR entity:*": "",
    "place_country:dk near:kbh": "3",
    "place_name:Kbh": "3",
    "place_name:kbh OR place_name:Kb* OR place_name:-": "",
    "geocode:55.68,12.57,10km": "3",
    "point_radius:[12.57 55.68 8mi]": "3 4",
    "geocode:0,−179.99,5km": "5",
    "geocode:90,0,5000km": "3 4",
    "bio:sailor bio_name:dune bio_location:oslo": "1 5",
    "bio:dune OR bio_name:sailor": "",
    "followers_count:600..700 following_count:20 tweets_count:30": "1 5",
    "followers_count:701": "",
    "url_contains:PLE/2ti url_contains:?ref=": "1 2",
    "url_contains:utm_source url_contains:%2F url_contains:www.film.example/watch?v=": "6",
    "url_contains:t.co OR url_contains:a/b": "",
    "url_contains:.*": "",
    "sample:100 -(sample:50 -sample:50)": "1 2 3 4 5 6 7",
    # What a card shows, and what it does not.
    "cnn.example": "1 2",
    "https OR t.co OR twitter": "",
    short_link("https://cnn.example/2Tide?ref=a"): "1 2",
    short_link(TRACKED).removeprefix("https://"): "6",
    f'"{short_link(TRACKED)}" {short_link(TRACKED)}, loop…{short_link(TRACKED)}': "6",
    f'"loop {short_link(TRACKED)} again" "loop {TRACKED} again"': "6",
    f'"brexit {short_link(TRACKED)}"': "",
    f'"{PICTURED["text"]}" {PICTURED["text"]} link:{PICTURED["text"].split()[-1]}': "5",
    "kelp wrack": "7",
    '"kelp wrack"': "",
    "buoy": "5",
}

_LIKE_ARTICLES = ["والدتي", "خبر هام", "إلهام", "الوالدين البالونات الالتزام الألمان"]
_TEXTS = {
    "tr": [
        "Işık hızı",
        "odada ışık",
        "IŞIK ALTIN #DİYARBAKIR",
        "altın #Diyarbakır",
        "sinir Instagram",
    ],
    "da": ["et hår i en båd", "jeg har et bad", "café Müller", "sınır"],
    "sv": ["för dig", "for dig"],
    "es": ["un año de política", "un ano de politica"],
    "ja": ["今日、本を", "日本が好き", "明日\n本社", "ライオン・キング"],
    "ar": ["المدرسة ٢٠٢٠ مستشفى", "وبعد مدرسه", "الله", *_LIKE_ARTICLES],
    "fa": ["کالیفرنیا"],
    "en": ["wow‼️ ℹ️ 1️⃣ #️⃣", "I have 1!!", SCOTLAND, ENGLAND, "🏳️‍🌈 🤷🏽‍♀️", "🏳️ 🌈", "Erdoğan Malmo"],
    "und": ["smörgås"],
    "th": ["ภาษา\u200bไทย"],
    "vi": ["đất nước"],
    "in": ["pagi lama"],
    "id": ["pagi baru"],
    "tl": ["umaga"],
}
TEXTS = [(lang, text) for lang, texts in _TEXTS.items() for text in texts]
WORDED = [tweet(text, id=100 + n, by=ADA, lang=lang) for n, (lang, text) in enumerate(TEXTS)]
_LIGHT = ["Işık hızı", "odada ışık", "IŞIK ALTIN #DİYARBAKIR"]
_GOLD = ["IŞIK ALTIN #DİYARBAKIR", "altın #Diyarbakır"]
BY_WORD = {
    **dict.fromkeys(["ışık", "Işık", "IŞIK", "IŞI*"], _LIGHT),
    **dict.fromkeys(["altın", "ALTIN", "DIYARBAKIR", "#diyarbakır", "#DIYARBAKIR"], _GOLD),
    "instagram": ["sinir Instagram"],
    "sınır lang:tr": [],
    **{
        query: ["et hår i en båd"]
        for query in ("hår", "BÅD", "ha\u030ar", '"et hår i"', "hå* lang:da")
    },
    **{query: ["jeg har et bad"] for query in ("har", "bad", "et -hår")},
    "cafe muller": ["café Müller"],
    "för": ["för dig"],
    "política": ["un año de política", "un ano de politica"],
    '"año de politica"': ["un año de política"],
    "erdogan malmö": ["Erdoğan Malmo"],
    "smorgas smörgås": ["smörgås"],
    "đât": ["đất nước"],
    "đat": [],
    "pagi lang:id lang:in lang:Indonesian": ["pagi lama", "pagi baru"],
    "umaga lang:Tagalog lang:Filipino lang:fil": ["umaga"],
    "#diyarb*": _GOLD,
    "日本": ["日本が好き"],
    "今日、本": ["今日、本を"],
    "ภาษาไทย": ["ภาษา\u200bไทย"],
    **{query: ["المدرسة ٢٠٢٠ مستشفى", "وبعد مدرسه"] for query in ("مدرسة", "المدرسه", "بالمدرسة")},
    "2020 مستشفي": ["المدرسة ٢٠٢٠ مستشفى"],
    "له": [],
    "المد*": ["المدرسة ٢٠٢٠ مستشفى", "وبعد مدرسه"],
    "الم* مستشفى": ["المدرسة ٢٠٢٠ مستشفى"],
    '"بعد المدرسة" OR "وبعد المدرسة"': ["وبعد مدرسه"],
    "والدت* وال*": ["والدتي"],
    "کال*": ["کالیفرنیا"],
    "إلهام": ["إلهام"],
    "هام": ["خبر هام"],
    "والدين بالونات التزام ألمان الا*": _LIKE_ARTICLES[-1:],
    "ライオンキング ライオン・キング ﾗｲｵﾝ･ｷﾝｸﾞ": ["ライオン・キング"],
    **{query: ["wow‼️ ℹ️ 1️⃣ #️⃣"] for query in ("‼️", "‼", "ℹ️", "1️⃣", "#️⃣*")},
    "I 1": ["I have 1!!"],
    SCOTLAND: [SCOTLAND],
    "🏳️‍🌈": ["🏳️‍🌈 🤷🏽‍♀️"],
    "🤷": ["🏳️‍🌈 🤷🏽‍♀️"],
    "🌈": ["🏳️ 🌈"],
}
DANISH = (
    "Færgen sejler hver morgen fra havnen, og der er ikke mange, som har lyst til at blive hjemme. "
    "Vi har talt med kaptajnen om, hvordan det er at arbejde på havet om vinteren. Han siger, at "
    "det kan være koldt, men at han ikke vil bytte med nogen. Efter turen tager han et bad, og så "
    "går han hjem til sin familie, som bor i den gamle del af byen."
)
