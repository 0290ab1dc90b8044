// Package geo measures distances on the Earth.
//
//	haversine_km(lat1, lon1, lat2, lon2) -> DOUBLE
package geo

import (
	"fmt"
	"math"

	"github.com/pintail-go/pintail/ext"
)

// Defs returns the definitions of the geographic functions.
func Defs() []ext.Def {
	return []ext.Def{
		ext.Try4("haversine_km", haversineKm).Params("lat1", "lon1", "lat2", "lon2").Doc(
			"Great-circle distance in kilometres between two points in degrees, on a sphere of the Earth's mean radius, 6371.0088 km.",
			"SELECT round(haversine_km(52.37, 4.90, 48.86, 2.35), 1)"),
	}
}

const (
	meanRadiusKm = 6371.0088
	degree       = math.Pi / 180
)

func haversineKm(lat1, lon1, lat2, lon2 float64) (float64, error) {
	for _, latitude := range [...]float64{lat1, lat2} {
		if math.Abs(latitude) > 90 {
			return 0, fmt.Errorf("latitude %v is outside -90..90; give each point's latitude before its longitude", latitude)
		}
	}
	north, east := math.Sin((lat2-lat1)*degree/2), math.Sin((lon2-lon1)*degree/2)
	// The usual cos(lat1)*cos(lat2) is middle² - north², which saves a cosine.
	middle := math.Cos((lat1 + lat2) * degree / 2)
	haversine := north*north*(1-east*east) + middle*middle*east*east
	// Rounding can take opposite points just past 1.
	return 2 * meanRadiusKm * math.Asin(math.Sqrt(min(haversine, 1))), nil
}
