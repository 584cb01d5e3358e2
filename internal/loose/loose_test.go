package loose

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFromPython(t *testing.T) {
	require.JSONEq(t, `{"it's":"a \"None\"\n\u00a0","x":[true,false,null,null,[1,2]]}`,
		FromPython(`{'it\'s': 'a "None"\n\xa0', "x": [True, False, None, nan, (1, 2)]}`))
	for _, text := range []string{"", "None", "{'a': datetime(1)}", "{'a", strings.Repeat("[", 1<<20)} {
		require.Empty(t, FromPython(text))
	}
}
