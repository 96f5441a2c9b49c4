package schema

import (
	"go/token"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// initialisms are the words that staticcheck wants in capitals.
var initialisms = strings.Fields(`ACL AMQP API ASCII CPU CSS DB DNS EOF GID GUID HTML HTTP HTTPS ID IP JSON QPS
	RAM RPC RTP SIP SLA SMTP SQL SSH TCP TLS TS TTL UDP UI UID URI URL UTF8 UUID VM XML XMPP XSRF XSS`)

var (
	nameWord     = regexp.MustCompile(`(?i:utf8)|\p{Lu}+[\p{Ll}\p{Lt}\p{Lm}\p{Lo}]*|[\p{Ll}\p{Lt}\p{Lm}\p{Lo}]+|\p{Nd}+\p{Ll}*`)
	capitalsWord = regexp.MustCompile(`\p{Lu}{4}`)
)

// GoName returns the exported Go identifier for a name in the database:
// UserID for user_id, userId and USER_ID, and PG13 for PG-13. What would not
// start with a capital gets an X before it.
func GoName(name string) string {
	// Short runs of capitals are abbreviations. Long ones are a way of writing.
	if !strings.ContainsFunc(name, unicode.IsLower) && capitalsWord.MatchString(name) {
		name = strings.ToLower(name)
	}
	var b strings.Builder
	for _, word := range nameWord.FindAllString(name, -1) {
		switch upper := strings.ToUpper(word); {
		case upper == "IDS":
			b.WriteString("IDs")
		case slices.Contains(initialisms, upper):
			b.WriteString(upper)
		default:
			first, size := utf8.DecodeRuneInString(word)
			b.WriteRune(unicode.ToUpper(first))
			b.WriteString(word[size:])
		}
	}
	if !token.IsExported(b.String()) {
		return "X" + b.String()
	}
	return b.String()
}
