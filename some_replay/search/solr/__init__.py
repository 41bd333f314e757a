"""Solr as the search engine, in a schema that webarchive-discovery and SolrWayback share."""
