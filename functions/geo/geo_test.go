package geo

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/pintail-go/pintail/internal/seeded"
)

// byVectors measures the angle between the points' unit vectors, which shares no step with the haversine.
func byVectors(lat1, lon1, lat2, lon2 float64) float64 {
	unit := func(lat, lon float64) [3]float64 {
		lat, lon = lat*math.Pi/180, lon*math.Pi/180
		return [3]float64{math.Cos(lat) * math.Cos(lon), math.Cos(lat) * math.Sin(lon), math.Sin(lat)}
	}
	a, b := unit(lat1, lon1), unit(lat2, lon2)
	var apart, together float64
	for i := range a {
		apart, together = math.Hypot(apart, a[i]-b[i]), math.Hypot(together, a[i]+b[i])
	}
	return 6371.0088 * 2 * math.Atan2(apart, together)
}

func TestAgainstVectors(t *testing.T) {
	latitudes, longitudes := rapid.Float64Range(-90, 90), rapid.Float64Range(-360, 360)
	rapid.Check(t, func(t *rapid.T) {
		lat, lon := latitudes.Draw(t, "lat1"), longitudes.Draw(t, "lon1")
		for _, to := range [][2]float64{{latitudes.Draw(t, "lat2"), longitudes.Draw(t, "lon2")}, {lat, lon}, {-lat, lon + 180}} {
			got, err := haversineKm(lat, lon, to[0], to[1])
			if want := byVectors(lat, lon, to[0], to[1]); err != nil || !(math.Abs(got-want) <= 1e-9+2e-8*want) {
				t.Fatalf("to %v: got %v, %v; want %v", to, got, err, want)
			}
		}
	})
}

func TestLatitudeOutOfRange(t *testing.T) {
	for _, lats := range [][2]float64{{90.001, 0}, {0, -122.4}, {math.Inf(1), 0}} {
		if km, err := haversineKm(lats[0], 0, lats[1], 0); err == nil {
			t.Errorf("latitudes %v gave %v km", lats, km)
		}
	}
}
