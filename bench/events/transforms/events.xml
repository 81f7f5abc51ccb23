<transform name="events">
  <source name="event" connection="crm" table="event"/>
  <dimension connection="warehouse" table="d_${KEYS}" key="id" input="changes" effective="at"/>
</transform>
