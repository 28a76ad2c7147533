// Colliders. One of SOLID, GLASS, OUTLINE and SHADOW is defined.
import { LIGHTING } from "./shading.js";

export const CELLS_PER_MAJOR_LINE = 5;

export const COLLIDER_VERTEX = /* glsl */ `
in vec3 position;
in vec3 normal;
in mat4 placement;
in vec4 gridAndColor; // Cells in one local unit, or zero for no grid.
in vec3 colliderTraits; // 1 or 0 for each of: a plane, round, a sensor.
out vec3 local;
out vec3 point;
out vec3 frontward;
flat out vec3 cells;
flat out vec3 color;
flat out vec3 traits;

void main() {
  local = position;
  point = (placement * vec4(position, 1)).xyz;
  // The columns are at right angles, so this is the inverse transpose. A mirror image has its back in front.
  mat3 m = mat3(placement);
  vec3 size = vec3(length(m[0]), length(m[1]), length(m[2]));
  m = mat3(m[0] / size.x, m[1] / size.y, m[2] / size.z);
  frontward = determinant(m) * (m * normalize(normal / size));
  cells = gridAndColor.xyz;
  color = unpackColor(uint(gridAndColor.w));
  traits = colliderTraits;
#ifdef OUTLINE
  point *= 1.0 - 2.0 * pixel; // Just in front of its own faces.
#endif
  gl_Position = projectionMatrix * vec4(point, 1);
}
`;

export const COLLIDER_FRAGMENT = /* glsl */ `
${LIGHTING}
uniform uint backdrop;
in vec3 local;
in vec3 point;
in vec3 frontward;
flat in vec3 cells;
flat in vec3 color;
flat in vec3 traits;
out vec4 fragment;

const float MAJOR = float(${CELLS_PER_MAJOR_LINE});

// 1 where a coordinate is whole, fading away where such lines would crowd together. A coordinate that is
// constant over a face draws nothing.
float lines(vec3 at, vec3 perPixel) {
  vec3 pixelsAway = abs(fract(at + 0.5) - 0.5) / max(perPixel, 1e-6);
  vec3 line = clamp(0.6 + 0.5 * pixelRatio - pixelsAway, 0.0, 1.0) * step(1e-4, perPixel);
  line *= clamp(1.0 - 5.0 * pixelRatio * perPixel, 0.0, 1.0);
  return max(line.x, max(line.y, line.z));
}

float grid(vec3 localPerPixel, bool isPlane, bool isRound) {
  if (cells.y == 0.0) return 0.0;
  vec3 at = (local + 1.0) * cells;
  vec3 perPixel = localPerPixel * cells;
  if (isRound) {
    // Meridians. Their spacing on screen comes from the position, since the angle jumps at the seam.
    float perRadian = cells.x / 6.2831853;
    at.xz = vec2(atan(local.z, local.x) * perRadian, 0.5);
    perPixel.xz = vec2(length(localPerPixel.xz) / length(local.xz) * perRadian * 0.8, 0);
  }
  float minor = lines(at, perPixel);
  return isPlane ? 0.5 * minor + lines(at / MAJOR, perPixel / MAJOR) : minor;
}

void main() {
  float isPlane = traits.x;
  float isSensor = traits.z;
#ifdef OUTLINE
  fragment = mix(vec4(mix(color, vec3(1), 0.55), 0.5), vec4(color, 0.9), isSensor);
#else
  vec3 toEye = -normalize(point);
  vec3 normal = normalize(frontward);
#ifdef FROM_BEHIND
  normal = -normal;
#else
  if (!gl_FrontFacing) normal = -normal;
#endif
  float line = grid(fwidth(local), isPlane > 0.0, traits.y > 0.0);
  float haze = isPlane * smoothstep(0.08, 1.0, length(local.xz));
  haze *= 2.0 - haze;
#ifdef GLASS
  float glancing = max(1.0 - abs(dot(normal, toEye)), 0.0);
  float opacity = 0.02 + mix(0.2 * pow(glancing, 4.0), 0.1 * line, isPlane) + 0.1 * isSensor;
  fragment = vec4(mix(color, vec3(1), 0.5 - 0.5 * isSensor), opacity * (1.0 - haze));
#else
  vec3 albedo = color * color;
  vec3 shaded = shade(albedo + line * (0.22 * albedo + 0.02), normal, toEye, sunlight(point, normal), 0.08);
  shaded *= openness(point, normal);
  fragment = vec4(mix(sqrt(shaded), unpackColor(backdrop), haze), 1);
#endif
#endif
}
`;
