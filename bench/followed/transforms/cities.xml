<transform>
  <source name="changes" connection="bus" topic="changes" envelope="debezium" batch-wait="1s"/>
  <dimension connection="warehouse" key="id" input="changes" effective="_time"/>
</transform>
