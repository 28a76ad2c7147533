// Shared by every shader. Points are relative to the eye, along the world's axes.

// Mirrors FrameUniforms in renderer.cpp.
layout(std140) uniform Frame {
  mat4 to_clip;
  mat4 to_light;  // The shadow map's clip space.
  vec3 light;     // Towards the light.
  float pixel;    // The size of a pixel, one metre away.
  vec3 backdrop;
  float shadow_texel;  // Metres; zero when shadows are off.
  float shadow_blur;   // The radius that shadows are softened over, in texels.
  int occluder_count;
  vec4 occluders[24];  // The centres and radii of balls.
};

// A gamma of 2 is close enough to sRGB's for shading, and much cheaper without a graphics card.
vec3 ToLinear(vec3 color) { return color * color; }
vec3 ToDisplay(vec3 color) { return sqrt(color); }

// Some unit vector at right angles to a unit vector.
vec3 Across(vec3 v) { return normalize(cross(v, abs(v.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0))); }

#ifndef VERTEX
uniform sampler2DShadow shadow_map;

// 1 in the light and 0 in shadow.
float Sunlit(vec3 point, vec3 normal) {
  if (shadow_texel == 0.0) return 1.0;
  vec3 at = (to_light * vec4(point + (2.0 + shadow_blur) * shadow_texel * normal, 1)).xyz;
  float beyond_map = smoothstep(0.85, 1.0, max(abs(at.x), max(abs(at.y), abs(at.z))));
  vec3 centre = 0.5 * at + 0.5;
  float lit = textureLod(shadow_map, centre, 0.0);
  if (shadow_blur > 0.0) {
    vec3 tap = vec3(vec2(0.92, 0.38) * shadow_blur / vec2(textureSize(shadow_map, 0)), 0);
    for (int i = 0; i < 4; ++i) {
      lit += textureLod(shadow_map, centre + tap, 0.0);
      tap.xy = vec2(-tap.y, tap.x);
    }
    lit /= 5.0;
  }
  return max(lit, beyond_map);
}

// Ambient occlusion: the share of the light that the balls leave to a surface. Without it, a ball whose shadow
// is behind it seems to float. A sphere hides cos * (radius / distance)^2 of the sky, faded out at four radii.
float Openness(vec3 point, vec3 normal) {
  float share = 1.0;
  for (int i = 0; i < occluder_count; ++i) {
    vec3 to_ball = (occluders[i].xyz - point) / occluders[i].w;
    float squared = max(dot(to_ball, to_ball), 1.0);
    share *= 1.0 - clamp(dot(normal, to_ball) * inversesqrt(squared), 0.0, 1.0) * max(1.0 / squared - 0.0625, 0.0);
  }
  return share;
}

// A sky, a lamp at the eye and the angled light, all of them white.
vec3 Shade(vec3 albedo, vec3 normal, vec3 to_eye, float sunlit, float gloss) {
  float facing = dot(normal, light);
  float sun = max(facing, 0.0) * sunlit;
  float ambient = 0.2 + 0.05 * normal.y + 0.06 * facing + 0.2 * max(dot(normal, to_eye), 0.0);
  float highlight = pow(max(dot(normal, normalize(light + to_eye)), 0.0), 64.0);
  return albedo * (ambient + 0.7 * sun) + gloss * highlight * sun;
}
#endif
