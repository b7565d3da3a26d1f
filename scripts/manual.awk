# Sets the output of one --help in roff. `part` is "synopsis" for its usage lines, or "description"
# for the rest. Paragraphs of the help are divided by empty lines.

function escaped(text)
{
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

function unindented(text)
{
    sub(/^ +/, "", text)
    return text
}

function end_example()
{
    if (in_example) {
        print ".EE\n.RE"
    }
    in_example = 0
}

function set_option(line)
{
    if (!match(line, /^  (-., |    )--[^ ]+( [A-Z][^ ]*| [^ ]*\|[^ ]*)?/)) {
        print escaped(unindented(line))
        return
    }
    print ".TP\n\\fB" escaped(unindented(substr(line, 1, RLENGTH))) "\\fR"
    print escaped(unindented(substr(line, RLENGTH + 1)))
}

function set_prose(line)
{
    if (line ~ /^ /) {
        if (!in_example) {
            print ".RS 2\n.EX"
        }
        in_example = 1
        print escaped(substr(line, 3))
    } else {
        end_example()
        print escaped(line)
    }
}

/^$/ {
    end_example()
    kind = ""
    next
}

kind == "" {
    kind = /^Usage:/ ? "usage" : /^Options:/ ? "options" : /^Verbs/ ? "verbs" : "prose"
    if (kind == "options") {
        next
    }
    if (kind == "prose" && part == "description") {
        print ".PP"
    }
}

kind == "usage" && part == "synopsis" {
    sub(/^(Usage:)? +profile /, "")
    print ".SY profile\n" escaped($0) "\n.YS"
}

kind == "options" && part == "description" {
    set_option($0)
}

kind == "prose" && part == "description" {
    set_prose($0)
}

END {
    end_example()
}
