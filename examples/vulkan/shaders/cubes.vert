#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// A field of turning cubes on a slab, made from the vertex and instance numbers alone.

layout(location = 0) out vec3 normal;
layout(location = 1) out vec3 in_sun; // the shadow map's coordinates, and depth
layout(location = 2) out vec4 paint;  // colour, and glow

const int SIDE = 12;
const vec2 CORNERS[6] = {{-1, -1}, {1, -1}, {1, 1}, {-1, -1}, {1, 1}, {-1, 1}};

// Right, down and forward, for an eye that looks back along `from`.
mat3 facing(vec3 from) {
    vec3 right = normalize(cross(vec3(0, 1, 0), from));
    return mat3(right, cross(right, from), -from);
}

void main() {
    int face = gl_VertexIndex / 6, cube = gl_InstanceIndex;
    vec3 point = vec3(CORNERS[gl_VertexIndex % 6], face < 3 ? 1 : -1);
    normal = vec3(0, 0, point.z);
    for (int i = 0; i < face % 3; i++) {
        point = point.zxy;
        normal = normal.zxy;
    }
    if (cube == SIDE * SIDE) {
        point = point * vec3(14, 0.1, 14) - vec3(0, 0.1, 0);
        paint = vec4(0.5, 0.5, 0.45, 0);
    } else {
        float angle = seconds + cube, height = 1.2 + 0.7 * sin(2 * seconds + cube * 0.7);
        mat3 turn = mat3(cos(angle), 0, sin(angle), 0, 1, 0, -sin(angle), 0, cos(angle));
        vec2 place = (vec2(cube % SIDE, cube / SIDE) - (SIDE - 1) / 2.0) * 2;
        point = turn * point * 0.45 + vec3(place.x, height, place.y);
        normal = turn * normal;
        paint = vec4(0.5 + 0.45 * cos(cube + vec3(0, 2, 4)), cube % 13 == 5 ? 6 : 0);
    }
    vec3 lit = point * facing(TO_SUN) / 20;
    in_sun = lit * 0.5 + 0.5;
    vec3 seen = point * facing(normalize(vec3(0.35, 0.6, 1))) + vec3(0, -1.5, 26);
    gl_Position = from_sun != 0 ? vec4(lit.xy, in_sun.z, 1)
                                : vec4(seen.xy * vec2(1.4, 2.5), (seen.z - 4) * 1.07, seen.z);
}
