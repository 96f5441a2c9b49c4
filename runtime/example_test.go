package runtime_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hotrepo/hotrepo/runtime"
)

func ExampleOpt() {
	var absent runtime.Opt[int]
	zero := runtime.Some(0)

	fmt.Println(absent.Get())
	fmt.Println(zero.Get())
	fmt.Println(absent.Or(20), zero.Or(20))
	// Output:
	// 0 false
	// 0 true
	// 20 0
}

// An edit tells a key that is left out from one that is zero or null.
func ExampleOpt_UnmarshalJSON() {
	for _, body := range []string{`{}`, `{"sort": 0, "note": null}`, `{"sort": null}`} {
		var edit struct {
			Sort runtime.Opt[int32]   `json:"sort"`
			Note runtime.Opt[*string] `json:"note"`
		}
		if err := json.Unmarshal([]byte(body), &edit); err != nil {
			fmt.Println(body, "is refused")
			continue
		}
		_, sort := edit.Sort.Get()
		_, note := edit.Note.Get()
		fmt.Println(body, "sets sort:", sort, "note:", note)
	}
	// Output:
	// {} sets sort: false note: false
	// {"sort": 0, "note": null} sets sort: true note: true
	// {"sort": null} is refused
}

func ExampleWithActor() {
	ctx := runtime.WithActor(context.Background(), int64(7))

	// Writes made with ctx fill created_by and updated_by. Your own code can ask too.
	fmt.Println(runtime.Actor[int64](ctx))
	fmt.Println(runtime.Actor[int64](context.Background()))
	// Output:
	// 7 true
	// 0 false
}
