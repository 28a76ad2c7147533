// Colliders. One of SOLID, GLASS, OUTLINE and SHADOW is defined.

#ifdef VERTEX
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 vertex_normal;
uniform mat3 rotation;
uniform vec3 scale;
uniform vec3 origin;
out vec3 local;
out vec3 point;
out vec3 outward;

void main() {
  local = position;
  point = rotation * (scale * position) + origin;
  outward = rotation * normalize(vertex_normal / scale);
#if defined(SHADOW)
  gl_Position = to_light * vec4(point, 1);
#elif defined(OUTLINE)
  gl_Position = to_clip * vec4(point * (1.0 - 2.0 * pixel), 1);  // Just in front of its own faces.
#else
  gl_Position = to_clip * vec4(point, 1);
#endif
}

#elif defined(SHADOW)
void main() {}

#else
in vec3 local;
in vec3 point;
in vec3 outward;
uniform vec3 color;
uniform vec3 cells;     // Grid cells in one local unit; zero for no grid.
uniform float is_plane;
uniform float is_round;
uniform float is_sensor;
out vec4 fragment;

// 1 on the lines where a coordinate is whole, fading away where they would crowd together.
float Lines(vec3 at, vec3 step_per_pixel) {
  vec3 pixels_away = abs(fract(at + 0.5) - 0.5) / max(step_per_pixel, 1e-6);
  vec3 line = clamp(1.1 - pixels_away, 0.0, 1.0) * clamp(1.0 - 5.0 * step_per_pixel, 0.0, 1.0);
  line *= step(1e-4, step_per_pixel);  // A coordinate that is constant over a face draws nothing.
  return max(line.x, max(line.y, line.z));
}

float Grid() {
  vec3 at = (local + 1.0) * cells;
  vec3 step_per_pixel = fwidth(at);
  if (is_round > 0.0) {
    // Meridians. Their spacing on screen comes from the position, since the angle jumps at the seam.
    float per_radian = cells.x / 6.2831853;
    at.xz = vec2(atan(local.z, local.x) * per_radian, 0.5);
    step_per_pixel.xz = vec2(length(fwidth(local.xz)) / length(local.xz) * per_radian * 0.8, 0);
  }
  float grid = Lines(at, step_per_pixel);
  return is_plane > 0.0 ? 0.5 * grid + Lines(0.2 * at, 0.2 * step_per_pixel) : grid;
}

void main() {
#ifdef OUTLINE
  fragment = mix(vec4(mix(color, vec3(1), 0.55), 0.5), vec4(color, 0.9), is_sensor);
#else
  vec3 to_eye = -normalize(point);
  vec3 normal = normalize(gl_FrontFacing ? outward : -outward);
  float grid = cells.y > 0.0 ? Grid() : 0.0;
  float haze = is_plane * smoothstep(0.08, 1.0, length(local.xz));
  haze *= 2.0 - haze;
#ifdef GLASS
  float glancing = 1.0 - abs(dot(normal, to_eye));
  float opacity = 0.02 + 0.2 * pow(glancing, 4.0) * (1.0 - is_plane) + 0.1 * grid * is_plane;
  fragment = vec4(mix(color, vec3(1), 0.5 - 0.5 * is_sensor), (opacity + 0.1 * is_sensor) * (1.0 - haze));
#else
  vec3 albedo = ToLinear(color);
  vec3 shaded = Shade(albedo + grid * (0.22 * albedo + 0.02), normal, to_eye, Sunlit(point, normal), 0.08);
  fragment = vec4(mix(ToDisplay(shaded * Openness(point, normal)), backdrop, haze), 1);
#endif
#endif
}
#endif
