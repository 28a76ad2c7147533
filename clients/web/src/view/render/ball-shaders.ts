// A ball is an impostor: a quad that faces the eye, in which each pixel casts its ray at the true sphere.
// With SHADOW defined, it is a disc that faces the light. With MARKS it has a marking, which with SPIN turns
// with it. With LOOKS, it may be painted instead.
import {
  BALL_TEXTURE_WIDTH,
  DIGIT_COUNT_SHIFT,
  DIGITS_SHIFT,
  STRIPE,
  TEXTURE_SHIFT,
} from "../looks/ball-looks.js";
import { DIGIT_HEIGHT } from "./ball-art.js";
import { PATH } from "./path-texture.js";
import { LIGHTING } from "./shading.js";

export const BALL_VERTEX = /* glsl */ `
${PATH}
out vec3 offset; // From the centre, in radii.
flat out vec4 sphere;
flat out vec3 heading;
flat out vec4 orientation;
flat out uint look;
flat out vec3 baseColor;

const float LEAST_PIXELS = 1.4; // The radius that even the tiniest ball is drawn with.

vec3 cornerAcross(vec3 axis) {
  vec3 right = normalize(cross(axis, abs(axis.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0)));
  return mat2x3(right, cross(axis, right)) * QUAD_CORNER;
}

void main() {
  gl_Position = NOWHERE;
  if (isSpareQuad()) return;
  Ball ball = ballNow();
  if (ball.radius == 0.0) return;
#ifdef SHADOW
  offset = cornerAcross(LIGHT);
  gl_Position = projectionMatrix * vec4(ball.centre + ball.radius * offset, 1);
#else
  float range = length(ball.centre);
  sphere = vec4(ball.centre, max(ball.radius, LEAST_PIXELS * sqrt(pixelRatio) * pixel * range));
  float sine = sphere.w / range;
  if (sine >= 1.0) return;
  // The cone from the eye that touches the sphere is wider than the sphere where it passes the centre.
  float reach = inversesqrt(max(1.0 - sine * sine, 1e-4)) + 0.5 * pixel / sine;
  offset = reach * cornerAcross(-ball.centre / range);
  baseColor = unpackColor(ball.color);
  heading = ball.velocity / max(length(ball.velocity), 1e-15);
#if defined(SPIN) || defined(LOOKS)
  orientation = orientationNow();
  look = pathTexel(4).w;
#endif
  gl_Position = projectionMatrix * vec4(sphere.xyz + sphere.w * offset, 1);
#endif
}
`;

export const BALL_SHADOW_FRAGMENT = /* glsl */ `
in vec3 offset;
out vec4 fragment;

void main() {
  if (dot(offset, offset) > 1.0) discard;
  fragment = vec4(0);
}
`;

// In the ball's own frame, where a stripe goes round y and the numbers are at the ends of z.
const PAINT = /* glsl */ `
uniform sampler2D digits;
uniform lowp sampler2DArray ballTextures;

const vec3 IVORY = vec3(0.915, 0.893, 0.828);
const float STRIPE_HALF_WIDTH = 0.55;
const float DISC_RADIUS = 0.45;
const float PI = 3.1415927;

// 0 on the ink of a number and 1 beside it. The disc spans -1 to 1, of which a pixel covers "blur".
float numberAt(vec2 onDisc, uint count, float blur) {
  vec2 halfSize = count == 1u ? vec2(0.56, 0.84) : vec2(0.8, 0.72);
  vec2 at = 0.5 + vec2(0.5, -0.5) * onDisc / halfSize;
  if (at != clamp(at, 0.0, 0.999)) return 1.0;
  at.x *= float(count);
  uint digit = (look >> (${DIGITS_SHIFT} + 4 * int(at.x))) & 15u;
  float level = log2(blur * float(${DIGIT_HEIGHT}) / (2.0 * halfSize.y)) - 0.7;
  return textureLod(digits, vec2((float(digit) + fract(at.x)) / 10.0, at.y), level).r;
}

vec3 painted(vec3 albedo, vec3 turned, float blur) {
  // A ball that has not turned yet has its +z upward.
  vec3 at = vec3(turned.x, -turned.z, turned.y);
  uint layer = look >> ${TEXTURE_SHIFT};
  if (layer > 0u) {
    vec2 place = vec2(0.5 + atan(at.x, at.z) / (2.0 * PI), acos(clamp(at.y, -1.0, 1.0)) / PI);
    float level = log2(blur * float(${BALL_TEXTURE_WIDTH}) / (2.0 * PI));
    vec3 texel = textureLod(ballTextures, vec3(place, layer - 1u), level).rgb;
    albedo *= texel * texel;
  }
  if ((look & ${STRIPE}u) != 0u)
    albedo = mix(albedo, IVORY, clamp(0.5 + (abs(at.y) - STRIPE_HALF_WIDTH) / blur, 0.0, 1.0));
  uint count = (look >> ${DIGIT_COUNT_SHIFT}) & 3u;
  if (count == 0u) return albedo;
  float ink = numberAt(vec2(sign(at.z) * at.x, at.y) / DISC_RADIUS, count, blur / DISC_RADIUS);
  return mix(albedo, IVORY * ink * ink, clamp(0.5 + (DISC_RADIUS - length(at.xy)) / blur, 0.0, 1.0));
}
`;

export const BALL_FRAGMENT = /* glsl */ `
${LIGHTING}
in vec3 offset;
flat in vec4 sphere;
flat in vec3 heading;
flat in vec4 orientation;
flat in uint look;
flat in vec3 baseColor;
out vec4 fragment;

#ifdef LOOKS
${PAINT}
#endif

vec3 unturned(vec3 normal) {
  return normal + 2.0 * cross(orientation.xyz, cross(orientation.xyz, normal) - orientation.w * normal);
}

float marking(vec3 normal, vec3 ray, float blur) {
#ifdef SPIN
  // Every other octant, which shows a turn about any axis.
  vec3 octant = clamp(unturned(normal) / blur, -1.0, 1.0);
  return 0.3 + 0.3 * octant.x * octant.y * octant.z;
#else
  // A cap on the nose, and a chevron that points at it from whichever side the eye sees.
  vec3 sideways = cross(heading, ray);
  float ahead = dot(normal, heading);
  float aside = abs(dot(normal, sideways)) / max(length(sideways), 1e-3);
  float chevron = smoothstep(-blur, blur, min(0.11 - 0.7 * abs(ahead + aside - 0.5), 0.58 - aside));
  return max(chevron * smoothstep(0.1, 0.3, length(sideways)), smoothstep(-blur, blur, 2.5 * (ahead - 0.93)));
#endif
}

void main() {
  vec3 ray = normalize(sphere.xyz + sphere.w * offset);
  vec3 nearest = offset - dot(offset, ray) * ray; // The ray's closest approach to the centre.
  float miss = length(nearest);
  float radiiPerPixel = pixel * length(sphere.xyz) / sphere.w;
  float coverage = clamp(0.5 + (1.0 - miss) / radiiPerPixel, 0.0, 1.0);
  if (coverage < 0.25) discard;

  vec3 normal = normalize(nearest - sqrt(max(1.0 - miss * miss, 0.0)) * ray);
  vec4 clip = projectionMatrix * vec4(sphere.xyz + sphere.w * normal, 1);
  gl_FragDepth = 0.5 * clip.z / clip.w + 0.5;

  // A ball of a few pixels has no room for detail, and needs its full colour to be seen.
  float detail = 1.0 - smoothstep(0.2, 0.45, radiiPerPixel);
  vec3 albedo = baseColor * baseColor;
#ifdef MARKS
  vec3 ink = dot(albedo, vec3(0.21, 0.72, 0.07)) > 0.4 ? 0.1 * albedo : vec3(1);
  albedo = mix(albedo, ink, 0.9 * detail * marking(normal, ray, 0.6 * radiiPerPixel));
#endif
#ifdef LOOKS
  float blur = radiiPerPixel * inversesqrt(max(-dot(normal, ray), 0.1));
  if (look != 0u) albedo = painted(baseColor * baseColor, unturned(normal), blur);
#endif
  float sunlit = sunlight(sphere.xyz + sphere.w * LIGHT, LIGHT);
#ifdef MARKS
  vec3 shaded = shade(albedo, normal, -ray, sunlit, 0.6);
#else
  // Polished: a sharp glint, no smaller than a pixel, and the sky's sheen towards the upper rim.
  float glint = 1.0 - smoothstep(0.04, 0.1 + radiiPerPixel, distance(normal, normalize(LIGHT - ray)));
  float sheen = 0.12 * pow(max(1.0 + dot(normal, ray), 0.0), 3.0) * max(0.4 + normal.y, 0.0);
  vec3 shaded = shade(albedo, normal, -ray, sunlit, 0.1) + detail * (0.9 * glint * sunlit + sheen);
#endif
  fragment = vec4(sqrt(shaded + (0.3 - 0.2 * detail) * albedo), coverage);
}
`;
