/* Objective-C messages from C, with no SDK. The tests use GNU's runtime, which looks a method up
 * where Apple's dispatches it. */
#ifndef PTM_TIMER_OBJC_RUNTIME_H
#define PTM_TIMER_OBJC_RUNTIME_H

#include "timer/os.h"

const void *sel_registerName(const char *name);
void *objc_getClass(const char *name);
void *objc_autoreleasePoolPush(void);
void objc_autoreleasePoolPop(void *pool);

#ifdef __APPLE__
void objc_msgSend(void);
#else
ptm_function objc_msg_lookup(void *object, const void *selector);
#endif

/* To be cast to the method's exact type: arm64 passes the arguments of a variadic call elsewhere.
 */
static inline ptm_function ptm_objc_method(void *object, const void *selector) {
#ifdef __APPLE__
    (void)object;
    (void)selector;
    return objc_msgSend;
#else
    return objc_msg_lookup(object, selector);
#endif
}

/* These evaluate `object` and `selector` twice. */
#define PTM_SEND_0(result, object, selector)                                                       \
    ((result(*)(void *, const void *))ptm_objc_method(object, selector))(object, selector)
#define PTM_SEND_1(result, object, selector, type, value)                                          \
    ((result(*)(void *, const void *, type))ptm_objc_method(object, selector))(object, selector,   \
                                                                               value)
#define PTM_SEND_2(result, object, selector, type, value, type_2, value_2)                         \
    ((result(*)(void *, const void *, type, type_2))ptm_objc_method(object, selector))(            \
        object, selector, value, value_2)

#endif
