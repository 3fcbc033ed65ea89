# Works out a few facts about orbits, each in two ways, and draws one. Distances are in astronomical units,
# and times in years.
extern printd(x);
extern putchard(c);
extern sin(x);
extern cos(x);
extern sqrt(x);
extern fabs(x);
extern floor(x);
extern pow(x y);
extern atan2(y x);

def binary : 1 (first second) second;
def unary - (x) 0 - x;
def unary ! (x) if x then 0 else 1;
def binary > 10 (a b) b < a;
def binary & 6 (a b) if a then !!b else 0;
def binary | 5 (a b) if a then 1 else !!b;
def binary / 40 (a b) a * pow(b, -1);

def pi() 4 * atan2(1, 1);
def square(x) x * x;
def cube(x) x * x * x;
def length(x y) sqrt(square(x) + square(y));
def rounded(x) floor(x * 1000 + 0.5) * 0.001;
def show(x) printd(rounded(x));

# The sun's gravitational parameter, in these units.
def gravity() 4 * square(pi());

def period(axis) sqrt(cube(axis));
def nearest(axis eccentricity) axis * (1 - eccentricity);
def farthest(axis eccentricity) axis * (1 + eccentricity);
def minoraxis(axis eccentricity) axis * sqrt(1 - square(eccentricity));

def speed(axis distance)
  sqrt(gravity() * (2 / distance - 1 / axis));

# Kepler's equation says where a planet is at a time. It has no closed solution.
def keplererror(anomaly eccentricity mean)
  anomaly - eccentricity * sin(anomaly) - mean;

def newtonstep(anomaly eccentricity mean)
  keplererror(anomaly, eccentricity, mean) / (1 - eccentricity * cos(anomaly));

def newton(anomaly eccentricity mean)
  var step = newtonstep(anomaly, eccentricity, mean) in
    if fabs(step) < 0.000000001 then
      anomaly
    else
      newton(anomaly - step, eccentricity, mean);

def bisect(low high eccentricity mean)
  var middle = (low + high) * 0.5 in
    if high - low < 0.000000001 then
      middle
    else if keplererror(middle, eccentricity, mean) < 0 then
      bisect(middle, high, eccentricity, mean)
    else
      bisect(low, middle, eccentricity, mean);

def meananomaly(axis time)
  2 * pi() * time / period(axis);

def anomalyat(axis eccentricity time)
  newton(pi(), eccentricity, meananomaly(axis, time));

def distanceat(axis eccentricity time)
  axis * (1 - eccentricity * cos(anomalyat(axis, eccentricity, time)));

# The same distance from Newton's laws alone, by leapfrog steps.
def pull(along x y)
  -gravity() * along / cube(length(x, y));

def simulateddistance(axis eccentricity time steps)
  var x = nearest(axis, eccentricity),
      y = 0,
      vx = 0,
      vy = speed(axis, x),
      dt = time / steps in
    (for step = 1, step < steps in
      vx = vx + pull(x, x, y) * dt * 0.5 :
      vy = vy + pull(y, x, y) * dt * 0.5 :
      x = x + vx * dt :
      y = y + vy * dt :
      vx = vx + pull(x, x, y) * dt * 0.5 :
      vy = vy + pull(y, x, y) * dt * 0.5) :
    length(x, y);

# The way round an ellipse, by Simpson's rule and by Ramanujan's formula.
def arc(a b angle)
  length(a * sin(angle), b * cos(angle));

def simpson(a b from to)
  (to - from) / 6 * (arc(a, b, from) + 4 * arc(a, b, (from + to) * 0.5) + arc(a, b, to));

def perimeter(a b pieces)
  var total = 0,
      width = 2 * pi() / pieces in
    (for piece = 0, piece < pieces - 1 in
      total = total + simpson(a, b, piece * width, (piece + 1) * width)) :
    total;

def ramanujan(a b)
  pi() * (3 * (a + b) - sqrt((3 * a + b) * (a + 3 * b)));

# The cheapest way from one circular orbit to another, by formula and by a search over ellipses.
def departure(inner axis)
  speed(axis, inner) - speed(inner, inner);

def hohmann(inner outer)
  var axis = (inner + outer) * 0.5 in
    departure(inner, axis) + speed(outer, outer) - speed(axis, outer);

def arrival(inner outer axis)
  var along = speed(axis, inner) * inner / outer,
      across = sqrt(fabs(square(speed(axis, outer)) - square(along))) in
    length(speed(outer, outer) - along, across);

def cost(inner outer axis)
  departure(inner, axis) + arrival(inner, outer, axis);

def cheapest(inner outer low high)
  var left = low + (high - low) * 0.382,
      right = low + (high - low) * 0.618 in
    if high - low < 0.000000001 then
      cost(inner, outer, low)
    else if cost(inner, outer, left) < cost(inner, outer, right) then
      cheapest(inner, outer, low, right)
    else
      cheapest(inner, outer, left, high);

# The sun is a star, and the planet is drawn at equal steps of time, so it crowds where it is slow.
def isclose(x y px py)
  fabs(x - px) < 0.04 & fabs(y - py) < 0.1;

def visits(x y eccentricity marks)
  var found = 0 in
    (for mark = 1, mark < marks in
      var anomaly = anomalyat(1, eccentricity, mark / marks) in
        found = found | isclose(x, y, cos(anomaly) - eccentricity, minoraxis(1, eccentricity) * sin(anomaly))) :
    found;

def symbol(x y eccentricity)
  if isclose(x, y, 0, 0) then
    42
  else if visits(x, y, eccentricity, 24) then
    111
  else
    46;

def drawrow(y eccentricity)
  (for column = -22, column < 7 in
    putchard(symbol(column * 0.08, y, eccentricity))) :
  putchard(10);

def draw(eccentricity)
  for row = -4, row < 4 in
    drawrow(row * 0.2, eccentricity);

def solvekepler(eccentricity mean)
  show(newton(pi(), eccentricity, mean)) :
  show(bisect(0, 2 * pi(), eccentricity, mean));

def follow(axis eccentricity time)
  show(distanceat(axis, eccentricity, time)) :
  show(simulateddistance(axis, eccentricity, time, 5000));

def measure(axis eccentricity)
  var minor = minoraxis(axis, eccentricity) in
    show(perimeter(axis, minor, 64)) :
    show(ramanujan(axis, minor));

def travel(inner outer)
  show(hohmann(inner, outer)) :
  show(cheapest(inner, outer, (inner + outer) * 0.5, 4 * outer));

# Mars, and then a comet.
solvekepler(0.0934, 1);
follow(1.524, 0.0934, 0.5);
measure(1.524, 0.0934);
travel(1, 1.524);

show(farthest(3, 0.6));
solvekepler(0.6, 2);
follow(3, 0.6, 2);
measure(3, 0.6);

draw(0.6);
