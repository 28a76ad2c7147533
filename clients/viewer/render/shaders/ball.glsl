// A ball is a square that faces the eye, in which each pixel casts its ray at the true sphere.
// With SHADOW defined, it is a disc that faces the light. With HEADING or SPIN, it has that marking.
// With PAINTED, it has a look from the scene.

#ifdef VERTEX
layout(location = 0) in vec4 centre_and_radius;
layout(location = 1) in vec3 ball_bearing;  // See BallPass::Instance.
layout(location = 2) in vec4 ball_color;    // Alpha is 1 if the colour is the ball's own.
out vec2 corner;
flat out vec4 sphere;
flat out vec3 bearing;
flat out vec4 color;
out vec3 offset;  // From the centre, in radii.

const float kMinPixels = 1.4;  // The radius that even the tiniest ball is drawn with.

void main() {
  vec3 centre = centre_and_radius.xyz;
  corner = vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1) * 2.0 - 1.0;
#ifdef SHADOW
  vec3 right = Across(light);
  vec3 point = centre + centre_and_radius.w * (corner.x * right + corner.y * cross(light, right));
  gl_Position = to_light * vec4(point, 1);
#else
  float range = length(centre);
  float radius = max(centre_and_radius.w, kMinPixels * pixel * range);
  vec3 back = -centre / range;
  vec3 right = Across(back);
  // The cone from the eye that touches the sphere is wider than the sphere where it passes the centre.
  float sine = radius / range;
  float reach = inversesqrt(max(1.0 - sine * sine, 1e-4)) + 0.5 * pixel / sine;
  offset = reach * (corner.x * right + corner.y * cross(back, right));
  sphere = vec4(centre, radius);
  bearing = ball_bearing;
  color = ball_color;
  gl_Position = sine < 1.0 ? to_clip * vec4(centre + radius * offset, 1) : vec4(0, 0, 2, 1);
#endif
}

#elif defined(SHADOW)
in vec2 corner;

void main() {
  if (dot(corner, corner) > 1.0) discard;
}

#else
flat in vec4 sphere;
flat in vec3 bearing;
flat in vec4 color;
in vec3 offset;
out vec4 fragment;

// Undoes the turn that the ball has made, if `bearing` holds that.
vec3 Unturned(vec3 normal) {
  float w = sqrt(max(1.0 - dot(bearing, bearing), 0.0));
  return normal + 2.0 * cross(bearing, cross(bearing, normal) - w * normal);
}

#if defined(PAINTED)
uniform sampler2D picture;
uniform sampler2D digits;
uniform float has_picture;
uniform float has_stripe;
uniform float has_number;

const float kPi = 3.14159265;
const float kStripeHalfWidth = 0.55;
const float kDiscRadius = 0.45;
const vec3 kIvory = vec3(244, 241, 232) / 255.0;

// `blur` is the width of a pixel on the ball, in radii. Mipmap levels come from it, since the longitude jumps
// at the picture's seam.
vec3 Paint(vec3 normal, float blur) {
  vec3 unturned = Unturned(normal);
  vec3 local = vec3(unturned.x, -unturned.z, unturned.y);  // A ball starts with its +z upward.
  vec2 uv = vec2(0.5 + atan(local.x, local.z) / (2.0 * kPi), acos(clamp(local.y, -1.0, 1.0)) / kPi);
  vec3 texel = textureLod(picture, uv, log2(blur * float(textureSize(picture, 0).x) / (2.0 * kPi))).rgb;
  vec3 paint = texel * mix(color.rgb, vec3(1), has_picture * (1.0 - color.a));
  paint = mix(paint, kIvory, has_stripe * clamp(0.5 + (abs(local.y) - kStripeHalfWidth) / blur, 0.0, 1.0));

  vec2 on_disc = 0.5 + 0.5 * vec2(local.z < 0.0 ? -local.x : local.x, -local.y) / kDiscRadius;
  float level = log2(0.7 * blur * float(textureSize(digits, 0).x) / (2.0 * kDiscRadius));
  vec3 disc = kIvory * mix(0.07, 1.0, textureLod(digits, on_disc, level).r);
  return mix(paint, disc, has_number * clamp(0.5 + (kDiscRadius - length(local.xy)) / blur, 0.0, 1.0));
}
#elif defined(SPIN)
// Every other octant of the ball, which shows a turn about any axis.
float Marking(vec3 normal, vec3 ray, float blur) {
  vec3 side = clamp(Unturned(normal) / blur, -1.0, 1.0);
  return 0.3 + 0.3 * side.x * side.y * side.z;
}
#elif defined(HEADING)
// A cap on the nose, and a chevron that points at it from whichever side the eye sees.
float Marking(vec3 normal, vec3 ray, float blur) {
  vec3 sideways = cross(bearing, ray);
  float side_on = length(sideways);
  float ahead = dot(normal, bearing);
  float aside = abs(dot(normal, sideways)) / max(side_on, 1e-3);
  float inside_chevron = min(0.11 - 0.7 * abs(ahead + aside - 0.5), 0.58 - aside);
  float chevron = smoothstep(-blur, blur, inside_chevron) * smoothstep(0.1, 0.3, side_on);
  return max(chevron, smoothstep(-blur, blur, 2.5 * (ahead - 0.93)));
}
#endif

void main() {
  vec3 ray = normalize(sphere.xyz + sphere.w * offset);
  vec3 nearest = offset - dot(offset, ray) * ray;  // The ray's closest approach to the centre.
  float miss = length(nearest);
  float radii_per_pixel = pixel * length(sphere.xyz) / sphere.w;
  float coverage = clamp(0.5 + (1.0 - miss) / radii_per_pixel, 0.0, 1.0);
  if (coverage < 0.25) discard;

  vec3 normal = normalize(nearest - sqrt(max(1.0 - miss * miss, 0.0)) * ray);
  vec3 point = sphere.xyz + sphere.w * normal;
  vec4 clip = to_clip * vec4(point, 1);
  gl_FragDepth = 0.5 * clip.z / clip.w + 0.5;

  // A ball of a few pixels has no room for detail, and needs its full colour to be seen.
  float detail = 1.0 - smoothstep(0.2, 0.45, radii_per_pixel);
  float sunlit = Sunlit(sphere.xyz + sphere.w * light, light);
  float glint = 0.0;
#if defined(HEADING) || defined(SPIN)
  vec3 paint = ToLinear(color.rgb);
  vec3 ink = dot(paint, vec3(0.21, 0.72, 0.07)) > 0.4 ? 0.1 * paint : vec3(1);
  vec3 albedo = mix(paint, ink, 0.9 * detail * Marking(normal, ray, 0.6 * radii_per_pixel));
#else
#ifdef PAINTED
  vec3 albedo = ToLinear(Paint(normal, radii_per_pixel * inversesqrt(max(-dot(normal, ray), 0.1))));
#else
  vec3 albedo = ToLinear(color.rgb);
#endif
  // An unmarked ball looks polished.
  glint = 0.6 * detail * sunlit * pow(max(dot(normal, normalize(light - ray)), 0.0), 600.0);
#endif
  vec3 shaded = Shade(albedo, normal, -ray, sunlit, 0.6) + (0.3 - 0.2 * detail) * albedo + glint;
  fragment = vec4(ToDisplay(shaded), coverage);
}
#endif
