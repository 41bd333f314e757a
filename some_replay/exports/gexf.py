"""Networks for Gephi: of accounts, or of hashtags that are used together."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape

import msgspec

from some_replay.columns.database import Database, literal
from some_replay.exports.export import Export
from some_replay.views import graphs

_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f" + "\ufffe\uffff]"
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "\t": "#9", "\n": "#10", "\r": "#13"}
_FIGURES = {"accounts": (("posts", "followers"), graphs.KINDS), "hashtags": (("posts",), ())}


def as_gexf(export: Export) -> Iterator[bytes]:
    of = export.network
    head, (of_nodes, of_edges) = _head(export), _FIGURES[of]
    with export.table(with_accounts=of == "accounts") as db:
        graphs.define(db, export.reader, of)
        _name_nodes(export, db)
        yield head
        nodes = _element("node", {"id": "name", "label": "label"}, of_nodes)
        yield from _lines(export, db, "named", f"SELECT {nodes} FROM named ORDER BY number")
        yield b"</nodes>\n<edges>\n"
        own = {"id": "row_number() OVER () - 1", "source": "tail", "target": "head"}
        edges = f"""SELECT {_element("edge", own | {"weight": "weight"}, of_edges)} FROM (
            SELECT edges.*, tails.name AS tail, heads.name AS head FROM edges
            JOIN named AS tails ON tails.node = source JOIN named AS heads ON heads.node = target
            ORDER BY tails.number, heads.number)"""
        yield from _lines(export, db, "edges", edges)
        yield b"</edges>\n</graph>\n</gexf>\n"


def _name_nodes(export: Export, db: Database) -> None:
    """Makes the table `named`: the nodes, each with its `name` and `label` as XML.

    They are numbered by name, so that the order of pseudonyms tells nothing of the ids.
    """
    db.run("CREATE TABLE listed AS FROM nodes")
    if export.network == "hashtags":
        name, label = "id", "label"
    elif export.pseudonyms:
        name, label = "account_pseudonym(network, id, label)", "NULL"
    else:
        name, label = f"coalesce({_exported_id(export, db)}, '@' || lower(label))", "label"
    db.run(f"""CREATE TABLE named AS
        SELECT * REPLACE ({_as_xml("name")} AS name, {_as_xml("coalesce(label, name)")} AS label),
            row_number() OVER (ORDER BY name, node) AS number
        FROM (SELECT * REPLACE ({label} AS label), {name} AS name FROM listed);
        DROP TABLE listed""")


def _exported_id(export: Export, db: Database) -> str:
    """Returns SQL for `Export.id`, which treats all of a network's bare ids alike."""
    is_bare = "node < 0 AND NOT contains(id, ':')"
    samples = db.rows(f"SELECT network, min(id) FROM listed WHERE {is_bare} GROUP BY network")
    prefixed = [literal(network) for network, id_ in samples if export.id(network, id_) != id_]
    if not prefixed:
        return "id"
    return f"if({is_bare} AND network IN ({', '.join(prefixed)}), network || ':' || id, id)"


def _as_xml(text: str) -> str:
    """Returns SQL for a text as the value of an attribute."""
    escaped = f"regexp_replace({text}, {literal(_NOT_XML)}, '', 'g')"
    for character, entity in _ENTITIES.items():
        escaped = f"replace({escaped}, {literal(character)}, '&{entity};')"
    return f"if(regexp_full_match({text}, '[[:word:]]*'), {text}, {escaped})"


def _element(name: str, attributes: dict[str, str], figures: tuple[str, ...]) -> str:
    """Returns SQL for the line of a node or edge, which lasts from its first post to its last."""
    for end, column in (("start", "first_at"), ("end", "last_at")):
        moment = f"make_timestamp({column} * 1000000)"
        attributes = {**attributes, end: f"strftime({moment}, '%Y-%m-%dT%H:%M:%SZ')"}
    own = ", ".join(f"""' {key}="', {sql}, '"'""" for key, sql in attributes.items())
    if not figures:
        return f"concat('<{name}', {own}, '/>\n')"
    # Only followers can be unknown. `||` then gives null, which concat leaves out; but it is slow.
    known = ", ".join(
        (" || " if n == "followers" else ", ").join(
            (f"""'<attvalue for="{n}" value="'""", n, """'"/>'""")
        )
        for n in figures
    )
    return f"concat('<{name}', {own}, '><attvalues>', {known}, '</attvalues></{name}>\n')"


def _lines(export: Export, db: Database, table: str, sql: str) -> Iterator[bytes]:
    for batch in export.batches(db, sql, rows=db.value(f"SELECT count(*) FROM {table}")):
        yield "".join(batch.column(0).to_pylist()).encode()


def _head(export: Export) -> bytes:
    def declared(of: str, names: tuple[str, ...]) -> str:
        each = (f'<attribute id="{name}" title="{name}" type="long"/>' for name in names)
        opening = f'<attributes class="{of}" mode="static">'
        return f"{opening}{''.join(each)}</attributes>\n" if names else ""

    about = msgspec.json.encode({**export.provenance, "network": export.network}).decode()
    of_nodes, of_edges = _FIGURES[export.network]
    type_ = "directed" if export.network == "accounts" else "undirected"
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        f"<meta><creator>{export.provenance['software']}</creator>"
        f"<description>{escape(re.sub(_NOT_XML, '', about))}</description></meta>\n"
        # networkx cannot read "dateTime", and Gephi takes the time of day from a "date" too.
        f'<graph mode="dynamic" timeformat="date" defaultedgetype="{type_}">\n'
        f"{declared('node', of_nodes)}{declared('edge', of_edges)}<nodes>\n"
    ).encode()
