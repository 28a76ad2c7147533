// What every pass shares. On the GPU, points are relative to the eye and along the world's axes, so floats
// are finest where one looks. three.js sets `projectionMatrix`, from the eye's camera or the light's.
import {
  DoubleSide,
  GLSL3,
  InstancedBufferGeometry,
  type IUniform,
  Matrix4,
  type Object3D,
  RawShaderMaterial,
  type ShaderMaterialParameters,
  type Texture,
  Vector3,
  Vector4,
} from "three";

export const BACKDROP = 0x101216;
/** Towards the light, which is above, to the left and in front. */
export const LIGHT = new Vector3(-0.36, 0.8, 0.48);

/** The most balls that darken the surfaces near them. */
export const MAX_OCCLUDERS = 24;

export function frameUniforms() {
  return {
    toLight: { value: new Matrix4() },
    shadowMap: { value: null as Texture | null },
    /** Metres; zero when shadows are off. */
    shadowTexel: { value: 0 },
    /** How far the edge of a shadow is spread, in texels. */
    shadowBlur: { value: 0 },
    /** The centres and radii of balls. */
    occluders: { value: Array.from({ length: MAX_OCCLUDERS }, () => new Vector4()) },
    occluderCount: { value: 0 },
    /** 0xRRGGBB. */
    backdrop: { value: BACKDROP },
    /** The size of a pixel of the drawing buffer, one metre away. */
    pixel: { value: 1 },
    /** Pixels of the drawing buffer per CSS pixel. */
    pixelRatio: { value: 1 },
  };
}

export type FrameUniforms = ReturnType<typeof frameUniforms>;

const COMMON = /* glsl */ `
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;
precision highp sampler2DShadow;
uniform mat4 projectionMatrix;
uniform float pixel;
uniform float pixelRatio;
const vec3 LIGHT = vec3(${LIGHT.toArray().join()});

vec3 unpackColor(uint rgb) { return vec3(uvec3(rgb >> 16, rgb >> 8, rgb) & 255u) / 255.0; }
`;

// Colours are squared for shading: a gamma of 2 is close enough to sRGB's, and cheaper.
export const LIGHTING = /* glsl */ `
uniform mat4 toLight;
uniform sampler2DShadow shadowMap;
uniform float shadowTexel;
uniform float shadowBlur;
uniform vec4 occluders[${MAX_OCCLUDERS}];
uniform int occluderCount;

float sunlight(vec3 point, vec3 normal) {
  if (shadowTexel == 0.0) return 1.0;
  vec3 onMap = (toLight * vec4(point + (2.0 + shadowBlur) * shadowTexel * normal, 1)).xyz;
  float offMap = smoothstep(0.85, 1.0, max(abs(onMap.x), max(abs(onMap.y), abs(onMap.z))));
  vec3 at = 0.5 * onMap + 0.5;
  float lit = textureLod(shadowMap, at, 0.0);
  if (shadowBlur > 0.0) {
    vec3 tap = vec3(0.92, 0.38, 0) * shadowBlur / float(textureSize(shadowMap, 0).x);
    for (int i = 0; i < 4; i++) {
      lit += textureLod(shadowMap, at + tap, 0.0);
      tap.xy = vec2(-tap.y, tap.x);
    }
    lit *= 0.2;
  }
  return max(lit, offMap);
}

// Ambient occlusion: the share of the light that the balls leave to a surface. The sun's shadow often lies
// behind its ball, which without this would seem to float. A sphere hides cos * (radius / distance)^2 of the
// sky, which is faded out here at four radii.
float openness(vec3 point, vec3 normal) {
  float open = 1.0;
  for (int i = 0; i < occluderCount; i++) {
    vec3 toBall = (occluders[i].xyz - point) / occluders[i].w;
    float squared = max(dot(toBall, toBall), 1.0);
    if (squared < 16.0)
      open *= 1.0 - clamp(dot(normal, toBall) * inversesqrt(squared), 0.0, 1.0) * (1.0 / squared - 0.0625);
  }
  return open;
}

// A sky, a lamp at the eye and the sun, all of them white.
vec3 shade(vec3 albedo, vec3 normal, vec3 toEye, float sunlit, float gloss) {
  float facing = dot(normal, LIGHT);
  float sun = max(facing, 0.0) * sunlit;
  float ambient = 0.2 + 0.05 * normal.y + 0.06 * facing + 0.2 * max(dot(normal, toEye), 0.0);
  float highlight = pow(max(dot(normal, normalize(LIGHT + toEye)), 0.0), 64.0);
  return albedo * (ambient + 0.7 * sun) + gloss * highlight * sun;
}
`;

export const DEPTH_ONLY = "out vec4 fragment; void main() { fragment = vec4(0); }";

/** For what is drawn after the solids, and hides nothing. */
export const TRANSLUCENT = { transparent: true, depthWrite: false, forceSinglePass: true };

export function shaderMaterial(
  vertex: string,
  fragment: string,
  uniforms: Record<string, IUniform>,
  parameters: ShaderMaterialParameters = {},
): RawShaderMaterial {
  return new RawShaderMaterial({
    glslVersion: GLSL3,
    vertexShader: COMMON + vertex,
    fragmentShader: COMMON + fragment,
    uniforms,
    side: DoubleSide,
    ...parameters,
  });
}

/** The shaders place everything, so three.js cannot tell what is out of view. */
export function unculled<Drawn extends Object3D>(object: Drawn, renderOrder = 0): Drawn {
  return Object.assign(object, { frustumCulled: false, matrixAutoUpdate: false, renderOrder });
}

/**
 * Balls and strokes are quads that read their data from a texture. One instance draws a whole line of that
 * texture, since an instance of only four vertices leaves most of a GPU idle.
 */
export const QUADS_PER_LINE = 512;

export const QUAD = /* glsl */ `
#define QUAD_CORNER (vec2(gl_VertexID & 1, (gl_VertexID >> 1) & 1) * 2.0 - 1.0)
#define QUAD_TEXEL(texels, index) ivec2((gl_VertexID >> 2) * texels + index, gl_InstanceID)
uniform int quadCount;
const vec4 NOWHERE = vec4(0, 0, 2, 1);

bool isSpareQuad() { return gl_InstanceID * ${QUADS_PER_LINE} + (gl_VertexID >> 2) >= quadCount; }
`;

export class Quads extends InstancedBufferGeometry {
  readonly quadCount = { value: 0 };

  constructor() {
    super();
    const corners = [0, 1, 2, 2, 1, 3];
    this.setIndex(Array.from({ length: QUADS_PER_LINE }, (_, i) => corners.map((c) => 4 * i + c)).flat());
    this.setCount(0);
  }

  setCount(count: number): void {
    this.quadCount.value = count;
    this.instanceCount = Math.ceil(count / QUADS_PER_LINE);
    this.setDrawRange(0, 6 * Math.min(count, QUADS_PER_LINE));
  }
}

/** The lines of a texture for this many quads, with room to grow. */
export function linesFor(count: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(count / QUADS_PER_LINE, 1)));
}
