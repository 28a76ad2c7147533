// The models of a scene's Looks, lit as colliders are. TEXTURED, MASKED, BLENDED and SHADOW may be defined.
import { LIGHTING } from "./shading.js";

export const MODEL_VERTEX = /* glsl */ `
uniform mat4 modelMatrix;
in vec3 position;
in vec3 normal;
in vec4 color;
in vec2 uv;
out vec3 point;
out vec3 smoothNormal;
out vec4 paint;
out vec2 onTexture;

vec3 toSrgb(vec3 linear) {
  return mix(12.92 * linear, 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, linear));
}

void main() {
  point = (modelMatrix * vec4(position, 1)).xyz;
  // The columns are at right angles, so this is the inverse transpose.
  mat3 m = mat3(modelMatrix);
  vec3 size = vec3(length(m[0]), length(m[1]), length(m[2]));
  smoothNormal = m * (normal / size * (size.x / size));
  vec3 srgb = toSrgb(clamp(color.rgb, 0.0, 1.0));
  paint = vec4(srgb * srgb, color.a);
  onTexture = uv;
  gl_Position = projectionMatrix * vec4(point, 1);
}
`;

export const MODEL_FRAGMENT = /* glsl */ `
#ifndef SHADOW
${LIGHTING}
#endif
uniform sampler2D baseTexture;
uniform float alphaCutoff;
in vec3 point;
in vec3 smoothNormal;
in vec4 paint;
in vec2 onTexture;
out vec4 fragment;

void main() {
  // With multisampling, a sliver's values are taken from outside it, and may be out of range.
  vec4 base = clamp(paint, 0.0, 1.0);
#ifdef TEXTURED
  vec4 texel = texture(baseTexture, onTexture);
  base *= vec4(texel.rgb * texel.rgb, texel.a);
#endif
#ifdef SHADOW
  fragment = vec4(0);
#else
  // The face's own normal is on the side that is seen, however it is wound.
  float range = length(point);
  vec3 face = normalize(cross(dFdx(point) / (pixel * range), dFdy(point) / (pixel * range)));
  vec3 normal = smoothNormal == vec3(0) ? face : normalize(smoothNormal);
  if (dot(normal, face) < 0.0) normal = -normal;
  // Art often fades into a dark background, where a full gloss would show as a grey smear.
  float gloss = 0.08 * max(base.r, max(base.g, base.b));
  vec3 shaded = shade(base.rgb, normal, -point / range, sunlight(point, face), gloss);
  fragment = vec4(sqrt(shaded * openness(point, normal)), 1);
#endif
#ifdef BLENDED
  fragment.a = base.a;
#endif
#ifdef MASKED
  if (base.a < alphaCutoff) discard;
#endif
}
`;
