package column

import "testing"

func TestSizeClassesAreDistinctAndTight(t *testing.T) {
	capacities := map[int]int{}
	for size := 0; size < 1<<30; size += 1 + size/100 {
		class, capacity := sizeClass(size)
		if capacity < size || capacity > max(smallestClass, size+size/8) {
			t.Fatalf("%d bytes get a capacity of %d", size, capacity)
		}
		if known, ok := capacities[class]; ok && known != capacity {
			t.Fatalf("class %d has the capacities %d and %d", class, known, capacity)
		}
		if again, _ := sizeClass(capacity); again != class {
			t.Fatalf("a buffer of class %d is freed to class %d", class, again)
		}
		capacities[class] = capacity
	}
}
