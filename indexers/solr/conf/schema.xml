<?xml version="1.0" encoding="UTF-8"?>
<!-- Holds some-replay's documents and warc-indexer's side by side. See docs/solr.md. -->
<schema name="some-replay-2" version="1.6">
  <uniqueKey>id</uniqueKey>

  <fieldType name="string" class="solr.StrField" docValues="true" stored="false"/>
  <fieldType name="int" class="solr.IntPointField" docValues="true" stored="false"/>
  <fieldType name="long" class="solr.LongPointField" docValues="true" stored="false"/>
  <fieldType name="date" class="solr.DatePointField" docValues="true" stored="false"/>
  <fieldType name="float" class="solr.FloatPointField" docValues="true" stored="false"/>
  <fieldType name="location" class="solr.LatLonPointSpatialField" docValues="true" stored="true"/>
  <fieldType name="kept" class="solr.StrField" indexed="false" stored="true" multiValued="true"/>
  <fieldType name="prose" class="solr.TextField" stored="true" positionIncrementGap="100">
    <analyzer>
      <tokenizer class="solr.StandardTokenizerFactory"/>
      <filter class="solr.LowerCaseFilterFactory"/>
      <filter class="solr.ASCIIFoldingFilterFactory"/>
    </analyzer>
  </fieldType>
  <fieldType name="path" class="solr.TextField" stored="false">
    <analyzer>
      <tokenizer class="solr.PatternTokenizerFactory" pattern="[^\p{L}\p{N}_]+"/>
      <filter class="solr.LowerCaseFilterFactory"/>
    </analyzer>
  </fieldType>
  <fieldType name="words" class="solr.TextField" stored="false">
    <analyzer>
      <tokenizer class="solr.WhitespaceTokenizerFactory"/>
    </analyzer>
  </fieldType>

  <field name="id" type="string" stored="true" required="true"/>
  <field name="_version_" type="long" indexed="false"/>

  <!-- Where a record is, and what it is -->
  <field name="url" type="string"/>
  <field name="url_norm" type="string"/>
  <field name="url_search" type="path"/>
  <field name="url_path" type="string"/>
  <field name="url_type" type="string"/>
  <field name="resourcename" type="path" stored="true"/>
  <field name="resourcename_facet" type="string"/>
  <field name="host_surt" type="string" multiValued="true"/>
  <field name="host" type="string"/>
  <field name="domain" type="string"/>
  <field name="public_suffix" type="string"/>
  <field name="source_file" type="string"/>
  <field name="source_file_path" type="string"/>
  <field name="source_file_offset" type="long"/>
  <field name="crawl_date" type="date"/>
  <field name="crawl_year" type="int"/>
  <field name="wayback_date" type="long"/>
  <field name="index_time" type="date" default="NOW"/>
  <field name="record_type" type="string"/>
  <field name="status_code" type="int"/>
  <field name="redirect_to_norm" type="string"/>
  <field name="collection" type="string" multiValued="true"/>
  <field name="collections" type="string" multiValued="true"/>
  <field name="collection_id" type="string"/>
  <field name="institution" type="string"/>
  <field name="access_terms" type="string" multiValued="true"/>
  <field name="warc_key_id" type="string"/>
  <field name="warc_ip" type="string"/>
  <field name="server" type="string" multiValued="true"/>
  <field name="hash" type="string"/>
  <field name="type" type="string"/>
  <field name="content_type" type="string"/>
  <field name="content_type_norm" type="string"/>
  <field name="content_type_served" type="string"/>
  <field name="content_type_full" type="string"/>
  <field name="content_type_tika" type="string"/>
  <field name="content_type_droid" type="string"/>
  <field name="content_type_ext" type="string"/>
  <field name="content_type_version" type="string"/>
  <field name="content_encoding" type="string"/>
  <field name="content_language" type="string"/>
  <field name="content_length" type="int"/>
  <field name="content_text_length" type="int"/>
  <field name="content_ffb" type="string"/>
  <field name="content_first_bytes" type="prose"/>
  <field name="last_modified" type="date"/>
  <field name="last_modified_year" type="string"/>
  <field name="generator" type="string" multiValued="true"/>
  <field name="elements_used" type="string" multiValued="true"/>
  <field name="xml_root_ns" type="string"/>
  <field name="parse_error" type="string" multiValued="true"/>
  <field name="pdf_pdfa_is_valid" type="string"/>
  <field name="pdf_pdfa_errors" type="string" multiValued="true"/>
  <dynamicField name="ssdeep_hash_bs_*" type="string"/>

  <!-- Pictures and places -->
  <field name="image_width" type="long"/>
  <field name="image_height" type="long"/>
  <field name="image_size" type="long"/>
  <field name="exif_version" type="string"/>
  <field name="exif_location" type="location"/>
  <field name="locations" type="location" multiValued="true"/>
  <field name="postcode" type="string" multiValued="true"/>
  <field name="postcode_district" type="string" multiValued="true"/>

  <!-- What it says -->
  <field name="title" type="prose"/>
  <field name="content" type="prose" indexed="false"/>
  <field name="description" type="prose"/>
  <field name="keywords" type="prose" multiValued="true"/>
  <field name="author" type="string" multiValued="true"/>
  <field name="links" type="string" multiValued="true"/>
  <field name="links_images" type="string" multiValued="true"/>
  <field name="links_domains" type="string" multiValued="true"/>
  <field name="links_hosts" type="string" multiValued="true"/>
  <field name="links_hosts_surts" type="string" multiValued="true"/>
  <field name="links_public_suffixes" type="string" multiValued="true"/>
  <field name="license_url" type="string" multiValued="true"/>
  <field name="sentiment" type="string"/>
  <field name="sentiment_score" type="float"/>
  <field name="text" type="prose" stored="false" multiValued="true"/>

  <!-- What SolrWayback's tweet view asks for -->
  <field name="tw_tweet_id" type="string"/>
  <field name="tw_reply_to_tweet_id" type="string"/>
  <field name="tw_user_id" type="long"/>
  <field name="tw_user_mentions" type="string" multiValued="true"/>

  <!-- some-replay's own fields, which all begin with sr_ -->
  <dynamicField name="*_s" type="string"/>
  <dynamicField name="*_ss" type="string" multiValued="true"/>
  <dynamicField name="*_l" type="long"/>
  <dynamicField name="*_dt" type="date"/>
  <dynamicField name="*_ws" type="words"/>

  <!-- What another version or configuration of warc-indexer adds is kept, but cannot be searched. -->
  <dynamicField name="*" type="kept"/>

  <copyField source="title" dest="text"/>
  <copyField source="content" dest="text"/>
  <copyField source="keywords" dest="text"/>
  <copyField source="author" dest="text"/>
  <copyField source="url_norm" dest="url_search"/>
  <copyField source="resourcename" dest="resourcename_facet"/>
</schema>
