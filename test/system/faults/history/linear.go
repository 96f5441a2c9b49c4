package history

import "github.com/anishathalye/porcupine"

// witnesses are the strict reads of one version that say the most about when it
// was current. If these two can be placed, so can all the others, which keeps
// porcupine's search small however many reads there are.
type witnesses struct{ firstToReturn, lastToBegin *Read }

func (w *witnesses) add(r *Read) {
	if w.firstToReturn == nil || r.Return < w.firstToReturn.Return {
		w.firstToReturn = r
	}
	if w.lastToBegin == nil || r.Call > w.lastToBegin.Call {
		w.lastToBegin = r
	}
}

// linearizable reports whether the strict reads of a row and its commits have one
// order that respects real time. So once anyone has seen a version, nobody may
// see the one before it. seen has an element for each version.
func linearizable(line timeline, seen []witnesses) bool {
	var ops []porcupine.Operation
	for i, v := range line {
		if i > 0 {
			ops = append(ops, porcupine.Operation{Input: i, Call: int64(v.From), Return: int64(v.By)})
		}
		for _, r := range []*Read{seen[i].firstToReturn, seen[i].lastToBegin} {
			if r != nil {
				ops = append(ops, porcupine.Operation{Output: v.Row, Call: int64(r.Call), Return: int64(r.Return)})
			}
		}
	}
	// The state is a position in line.
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return 0 },
		Step: func(state, commit, read any) (bool, any) {
			if commit != nil {
				return commit == state.(int)+1, commit
			}
			return read == line[state.(int)].Row, state
		},
	}, ops)
}
