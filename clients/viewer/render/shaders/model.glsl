// The models of a scene's looks, lit like colliders from either side. SHADOW may be defined.

#ifdef VERTEX
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 vertex_normal;  // Zero for flat shading.
layout(location = 2) in vec4 vertex_color;
layout(location = 3) in vec2 vertex_uv;
uniform mat3 rotation;
uniform vec3 scale;
uniform vec3 origin;
out vec3 point;
out vec3 smooth_normal;
out vec4 tint;
out vec2 uv;

// glTF's colours are truly linear. Encoding them exactly makes a model match a collider of the same hex.
vec3 ToSrgb(vec3 color) {
  return mix(12.92 * color, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color));
}

void main() {
  point = rotation * (scale * position) + origin;
  smooth_normal = vertex_normal == vec3(0) ? vec3(0) : rotation * normalize(vertex_normal / scale);
  vec4 color = clamp(vertex_color, 0.0, 1.0);
  tint = vec4(ToLinear(ToSrgb(color.rgb)), color.a);
  uv = vertex_uv;
#ifdef SHADOW
  gl_Position = to_light * vec4(point, 1);
#else
  gl_Position = to_clip * vec4(point, 1);
#endif
}

#else
in vec3 point;
in vec3 smooth_normal;
in vec4 tint;
in vec2 uv;
uniform sampler2D picture;
uniform float alpha_cutoff;
uniform float is_blended;

#ifdef SHADOW
void main() {
  if (tint.a * texture(picture, uv).a < alpha_cutoff) discard;
}
#else
out vec4 fragment;

void main() {
  vec4 texel = texture(picture, uv);
  vec3 to_eye = -normalize(point);
  vec3 face = normalize(cross(normalize(dFdx(point)), normalize(dFdy(point))));  // Towards the eye.
  float alpha = tint.a * texel.a;
  if (alpha < alpha_cutoff) discard;
  float side = dot(smooth_normal, face);
  vec3 normal = side == 0.0 ? face : sign(side) * normalize(smooth_normal);
  vec3 shaded = Shade(tint.rgb * ToLinear(texel.rgb), normal, to_eye, Sunlit(point, normal), 0.08);
  fragment = vec4(ToDisplay(shaded * Openness(point, normal)), mix(1.0, alpha, is_blended));
}
#endif
#endif
