#include "tokenizer.h"

static bool ends_name(char c) {
    static const bool ENDS[256] = {[' '] = 1, ['\n'] = 1, ['\t'] = 1, ['\r'] = 1, ['\f'] = 1, ['/'] = 1, ['>'] = 1};
    return ENDS[(unsigned char)c];
}

/* Names are short and of every length, so a loop over their bytes would mostly be mispredicted. */
static inline const char *end_of_name(Span text, char other_end) {
    for (int index = BLOCK; index == BLOCK && length(text) >= BLOCK; text.at += index) {
        Block block = block_at(text.at);
        index = first_of(((block >= 0) & (block <= ' ')) | (block == '/') | (block == '>') | (block == (signed char)other_end));
    }
    while (text.at < text.end && !ends_name(*text.at) && *text.at != other_end) text.at++;
    return text.at;
}

static const char *after(Span text, char c) {
    const char *found = find(text, c);
    return found + (found < text.end);
}

bool next_attribute(Span *text, Span *name, Span *value) {
    const char *at = text->at;
    const char *end = text->end;
    while (at < end && (is_space(*at) || *at == '/')) at++;
    text->at = at;
    if (at == end || *at == '>') return false;
    name->at = at;
    name->end = at = end_of_name((Span){at + 1, end}, '=');
    *value = (Span){at, at};
    const char *equals = after_spaces((Span){at, end});
    if (equals < end && *equals == '=') {
        at = after_spaces((Span){equals + 1, end});
        if (at < end && (*at == '"' || *at == '\'')) {
            *value = (Span){at + 1, find((Span){at + 1, end}, *at)};
            at = value->end + (value->end < end);
        } else {
            value->at = at;
            while (at < end && !is_space(*at) && *at != '>') at++;
            value->end = at;
        }
    }
    text->at = at;
    return true;
}

/* From the first letter of its name to its `>`, or else to the end. */
static const char *read_tag(Span text, Tag *tag) {
    Span name, value;
    tag->name.at = text.at;
    tag->name.end = text.at = end_of_name(text, '>');
    tag->attributes = text;
    while (text.at < text.end && *text.at != '>') {
        bool is_first = text.at == tag->attributes.at;
        if (!next_attribute(&text, &name, &value)) break;
        if (is_first && is(name, "class")) tag->attributes = text;
    }
    tag->attributes.end = text.at;
    return text.at;
}

/* `text` begins after the `<!--`. */
static const char *after_comment(Span text) {
    if (starts(text, ">") || starts(text, "->")) return after(text, '>');
    for (; (text.at = find(text, '-')) < text.end; text.at++)
        if (starts(text, "-->") || starts(text, "--!>")) return after(text, '>');
    return text.end;
}

/* `opening` is such as `</script`. */
static bool is_tag(Span text, const char *opening) {
    return starts(text, opening) && length(text) > (Py_ssize_t)strlen(opening) && ends_name(text.at[strlen(opening)]);
}

static const char *end_of_raw_text(Span text, const char *end_tag) {
    while ((text.at = find(text, '<')) < text.end && !is_tag(text, end_tag)) text.at++;
    return text.at;
}

/* Inside `<!--`, a `<script>` makes the next `</script>` part of the text (HTML, 13.2.5.20 to 13.2.5.31). */
static const char *end_of_script(Span text) {
    enum { PLAIN, ESCAPED, DOUBLY_ESCAPED } state = PLAIN;
    for (; (text.at = state == PLAIN ? find(text, '<') : text.at) < text.end; text.at++) {
        if (is_tag(text, "</script")) {
            if (state != DOUBLY_ESCAPED) break;
            state = ESCAPED;
        } else if (state == PLAIN) {
            state = starts(text, "<!--") ? ESCAPED : PLAIN;
        } else if (starts(text, "-->")) {
            state = PLAIN;
        } else if (is_tag(text, "<script")) {
            state = DOUBLY_ESCAPED;
        }
    }
    return text.at;
}

static const char *end_of_content(Span name, Span text) {
    static const char *const END_TAGS[] = {"</iframe",   "</noembed", "</noframes", "</style",
                                           "</textarea", "</title",   "</xmp"};
    if (length(name) < 5 && !is(name, "xmp")) return text.at;
    if (is(name, "script")) return end_of_script(text);
    for (size_t i = 0; i < sizeof END_TAGS / sizeof *END_TAGS; i++)
        if (is(name, END_TAGS[i] + 2)) return end_of_raw_text(text, END_TAGS[i]);
    return text.at;
}

bool next_token(Span *page, Tag *token) {
    while ((page->at = find(*page, '<')) < page->end) {
        Span rest = from(*page, ++page->at);
        if (!length(rest) || !(is_letter(*rest.at) || *rest.at == '/' || *rest.at == '!' || *rest.at == '?')) continue;
        token->name = (Span){rest.at, rest.at};
        token->is_end = *rest.at == '/' && length(rest) > 1 && is_letter(rest.at[1]);
        token->is_closed = false;
        if (token->is_end || is_letter(*rest.at)) {
            const char *close = read_tag(from(rest, rest.at + token->is_end), token);
            token->is_closed = close < rest.end;
            token->content.at = page->at = close + token->is_closed;
            if (token->is_closed && !token->is_end && close[-1] != '/') page->at = end_of_content(token->name, *page);
            token->content.end = page->at;
        } else {
            page->at = starts(rest, "!--") ? after_comment(from(rest, rest.at + 3)) : after(rest, '>');
        }
        token->source = (Span){rest.at - 1, page->at};
        return true;
    }
    return false;
}

bool next_tag(Span *page, Tag *tag) {
    while (next_token(page, tag) && (tag->is_end || !is(tag->name, "plaintext")))
        if (tag->is_closed && !tag->is_end) return true;
    page->at = page->end;
    return false;
}
